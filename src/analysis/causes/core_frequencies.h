// How fast each core ran, from the counters that the kernel's events and the recorder's sensors give.
#pragma once

#include <mutex>

#include "model/trace.h"

namespace stallscope {

// In hertz; 0 where the trace does not say. Any thread may call.
class CoreFrequencies {
 public:
  explicit CoreFrequencies(const Trace& trace) : trace_(trace) {}

  double MeanOver(CpuIndex cpu, TimeRange range) const;
  double HighestOf(CpuIndex cpu) const;

 private:
  struct Core {
    std::vector<std::pair<Time, double>> changes;
    double highest = 0;
  };
  const Core* Find(CpuIndex cpu) const;

  const Trace& trace_;
  mutable std::once_flag indexed_;
  mutable std::vector<Core> cores_;
};

}  // namespace stallscope
