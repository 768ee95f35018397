// A view as a draw list. The cost follows the pixels, not the events.
#pragma once

#include "timeline/axis.h"

namespace stallscope::timeline {

DrawList Paint(const View& view, const FontMetrics& metrics = {});

// The parts that have files of their own.

// What is drawn across the lanes: vsyncs, the selection, the tracker, arrows.
void PaintOverlay(const View& view, const Layout& layout, Canvas& canvas);
void PaintRoute(const View& view, const Layout& layout, Canvas& canvas);
void PaintHeading(const View& view, const Placed& place, Canvas& canvas);
// A lane's label at the left, and its figures at the right.
void PaintMargins(const View& view, const Placed& place, Canvas& canvas);
void PaintFrames(const View& view, const Placed& place, Canvas& canvas);
// One of the chart's lanes with bars as tall as their frames are long, over any range.
void PaintFrameBars(const View& view, const Lane& lane, TimeRange range, Box box, Canvas& canvas);
// From the right end of `box`, as much as fits.
void PaintFrameLegend(const View& view, Box box, Canvas& canvas);
// Where several shares fall in one pixel, the largest.
void PaintShares(const std::vector<float>& shares, Box box, Color color, Canvas& canvas);

// At a lane's right, for the range in view. Either line may be empty. The brief form has fewer digits.
std::array<std::string, 2> FiguresOf(const View& view, const Placed& place, bool brief = false);
std::array<std::string, 2> FiguresOfFrames(const FrameChart& chart, const Lane& lane, TimeRange range);
// Leaves out the last of its parts that do not fit.
void PaintFigure(Point right_end, float room, std::string_view figure, Color color, Canvas& canvas);

struct ItemStyle {
  Color color = 0;
  Fill pattern = Fill::kSolid;  // Drawn over the colour.
  Time pattern_from = kNoTime;
};
ItemStyle StyleOf(const Trace& trace, const Theme& theme, const Placed& place, Item item, uint32_t id);
std::string LabelOf(const View& view, const Placed& place, Item item, uint32_t id);
// Whether it is what the user clicked, or the same packet in another queue.
bool IsSelected(const View& view, const Placed& place, Item item, uint32_t id);

}  // namespace stallscope::timeline
