// What the Threads view says of the segment under the mouse, and which one was clicked.
#pragma once

#include <optional>

#include "analysis/concurrency/segment.h"
#include "timeline/axis.h"
#include "timeline/concurrency/board.h"
#include "timeline/details/describe.h"
#include "timeline/tooltip.h"

namespace stallscope::concurrency {

struct Pick {
  size_t lane = 0;
  size_t index = 0;  // In the lane's strip.
  TimeRange range;
  std::optional<Segment> segment;  // Of a thread.
  const Sample* sample = nullptr;  // Of an execution: the nearest.
};

// On a GPU or disk lane, work that is a few pixels away counts too.
std::optional<Pick> PickAt(const Board& board, const BoardLayout& layout, const timeline::Axis& axis,
                           timeline::Point point);

// For the details pane. Nothing if the timeline has no lane for it.
std::optional<details::Subject> SubjectOf(const timeline::View& view, const Board& board, const Pick& pick);

timeline::Tooltip ThreadsTooltip(const Board& board, const BoardLayout& layout, const timeline::Axis& axis,
                                 timeline::Point point);

}  // namespace stallscope::concurrency
