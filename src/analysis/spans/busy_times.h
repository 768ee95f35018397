// How long threads were at work: by their switches, or else by their zones or samples.
#pragma once

#include "analysis/spans/frames.h"

namespace stallscope {

inline bool HasSwitches(const Trace& trace) { return trace.FindMissing(Data::kSwitches) == nullptr; }

Duration RunningTimeIn(const Scheduling& scheduling, ThreadId thread, TimeRange range);

// Both are by thread, and take a pass over the whole trace.
std::vector<std::vector<Frame>> FindStretchesWithoutSwitches(const Trace& trace);
std::vector<Duration> FindBusyTimes(const Trace& trace);

}  // namespace stallscope
