// Where a thread's samples fell, coarsely enough for a few names to tell most of it.
#pragma once

#include <map>
#include <span>
#include <string>

#include "model/trace.h"

namespace stallscope::code {

struct HotCode {
  // By the innermost function only where nearly all of the time is in one module that has names.
  bool is_by_module = true;
  std::map<std::string, Duration> times;  // They share out the ranges' time. Empty with too few samples.
};

// `ranges` are disjoint, and the thread ran through them.
HotCode FindHotCode(const Trace& trace, ThreadId thread, std::span<const TimeRange> ranges);

}  // namespace stallscope::code
