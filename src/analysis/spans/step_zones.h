// Which zones are the steps of a loop of machine learning.
#pragma once

#include "analysis/spans/launched_work.h"

namespace stallscope::spans {

struct StepZones {
  enum class Sign : uint8_t {
    kProfiler,  // "ProfilerStep#12": each begins where the last ended.
    kEngine,    // Of an engine that serves a model, and so of any size.
    kNumbered,  // XLA's, with the number of a step.
    kGuess,
  };

  Sign sign = Sign::kGuess;
  std::map<ProcessId, std::vector<const Zone*>> zones;  // By start; none inside another.
};

// Without zones if the trace has no such loop.
StepZones FindStepZones(const Trace& trace, const LaunchedWork& work);

}  // namespace stallscope::spans
