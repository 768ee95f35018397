// A thread that finds its helper's work done does not block, so the trace shows no wait. Yet that wait is
// what limits the gain once other work shrinks. So work that a thread hands over, and that is done in time,
// may be waited for, and the loop's other turns tell whether it is.
#pragma once

#include <map>

#include "analysis/pacing/cadence.h"
#include "analysis/waits/waits.h"

namespace stallscope {

// What speaks for a wait, the surest first.
enum class Grounds : uint8_t {
  kRecorded,
  kBlockedElsewhere,  // In another turn the waiter blocked until this helper was done.
  kNone,
  kWentOn,  // It never did, and went on into its next turn's hand-over while the helper was still busy.
};

struct PresumedJoin {
  ThreadId waiter;
  Time at;
  ThreadId helper;
  Time done;
  GpuJobId job = kNone<GpuJobId>;  // If it is this that is done, and `helper` only submitted it.
  Grounds grounds = Grounds::kNone;
};

// `waits` has each thread's waits that another thread ended, in order. `period` is how often the work
// repeats.
std::vector<PresumedJoin> PresumeJoins(const Trace& trace, const std::map<ThreadId, std::vector<Wait>>& waits,
                                       const Cadence& cadence, Time until, Duration period);

// A frame loop cannot run ahead of its GPU work for ever. `turns` are the starts of its frames, on `thread`.
std::vector<PresumedJoin> PresumeFramesInFlight(const Trace& trace, ThreadId thread,
                                                const std::vector<Time>& turns, Time until);

}  // namespace stallscope
