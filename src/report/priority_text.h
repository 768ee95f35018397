// Priorities as each system's own tools show them, and what can be done about a thread that took a core.
#pragma once

#include <string>

#include "analysis/path/critical_path.h"

namespace stallscope {

// On Linux as chrt and nice have it: "real-time priority 10", "nice 0". On Windows "priority 8".
std::string DescribePriority(const Trace& trace, Priority priority);

// For a bar in a picture: "RT 10", "nice 0", or on Windows "8". Empty if it is not known.
std::string LabelOfPriority(const Trace& trace, Priority priority);

// Whole sentences, for a segment of contention. `delayed` and `holder` are the names of its two threads.
std::string AdviseOnRival(const Trace& trace, const PathSegment& segment, const std::string& delayed,
                          const std::string& holder);

}  // namespace stallscope
