// The sentences of the concurrency views.
#pragma once

#include "analysis/concurrency/segment.h"

namespace stallscope::concurrency {

// Where the thread ran, or why it did not: "woken by Loader".
std::string WhyOf(const Trace& trace, const Segment& segment);

// Each says why the subject shows nothing there in `range`, and what to do. Empty if it shows something.
std::string WhyNoCpuActivity(const Activity& activity, TimeRange range);
std::string WhyNoGpuActivity(const Activity& activity, TimeRange range);
// What the trace lacks for telling waits apart, and how to record it. Empty if nothing.
std::string WhyWaitsAreVague(const Trace& trace);

}  // namespace stallscope::concurrency
