// A critical path in words, for reports and tooltips. The results are plain text that holds names
// from the trace: escape them for wherever they go.
#pragma once

#include <string>

#include "analysis/spans/frames.h"
#include "report/priority_text.h"

namespace stallscope {

// Why the segment is on the path. For contention: the core, both priorities, what the holder was doing,
// who woke it, and whether another core was idle.
std::string DescribeSegment(const Trace& trace, const PathSegment& segment);

// Who woke the core's holder, if that was a thread of the delayed one's own program; or kNone.
ThreadId WakerOfHolder(const Trace& trace, const PathSegment& contention);

// "AppMain woke Loader".
std::string DescribeLink(const Trace& trace, const PathLink& link);

// An error unless there is a frame of that number.
Status CheckFrameNumber(const Trace& trace, const Frames& frames, size_t number);

// "MainLoop on AppMain", "Frame 12 of Render", a command's name, or the thread alone. Without its `frames`, a
// frame goes by its number among all streams, which suits only a reader who has just given that.
std::string DescribeTarget(const Trace& trace, const PathTarget& target, const Frames* frames = nullptr);

}  // namespace stallscope
