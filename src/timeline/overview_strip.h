// The strip above the ruler. It always has the whole trace: its frames as bars, or its stalls, or a command's
// path, and how busy the machine was; and over those the range in view. It is as wide as the view, and lines
// up with it.
#pragma once

#include "timeline/axis.h"
#include "timeline/tooltip.h"

namespace stallscope::timeline {

inline constexpr float kOverviewHeight = 44;

struct OverviewHit {
  enum class Part : uint8_t { kMargin, kShowAll, kOutside, kInside, kStart, kEnd };  // Of the range in view.

  Part part = Part::kMargin;
  Time ts = 0;
  std::optional<size_t> frame;  // Into the chart's frames.
  std::optional<size_t> stall;  // Into those of the opening's stalls.
};

DrawList PaintOverview(const View& view, const FontMetrics& metrics = {});
OverviewHit HitOverview(const View& view, Point point);
Tooltip TooltipOfOverview(const View& view, Point point);
Time TimeInOverview(const View& view, float x);

// What to show after a drag that began at `from`, while `shown` was in view, and has reached `ts`. From
// inside it moves the range, from an end it moves that end, and from outside it chooses another.
TimeRange DraggedRange(const OverviewHit& from, TimeRange shown, Time ts);

}  // namespace stallscope::timeline
