// A critical path in words, for reports and tooltips. The results are plain text that holds names
// from the trace: escape them for wherever they go.
#pragma once

#include <string>

#include "analysis/path/critical_path.h"
#include "report/priority_text.h"

namespace stallscope {

// Why the segment is on the path. For contention: the core, both priorities, what the holder was doing,
// who readied it, and whether another core was idle.
std::string DescribeSegment(const Trace& trace, const PathSegment& segment);

// "AppMain readied Loader".
std::string DescribeLink(const Trace& trace, const PathLink& link);

// "MainLoop on AppMain", "Frame 12 of Render", or the thread alone.
std::string DescribeTarget(const Trace& trace, const PathTarget& target);

}  // namespace stallscope
