// A view as a draw list. The cost follows the pixels, not the events.
#pragma once

#include "timeline/axis.h"

namespace stallscope::timeline {

DrawList Paint(const View& view, const FontMetrics& metrics = {});

// The parts that have files of their own.

// What is drawn across the lanes: vsyncs, the selection, the tracker, arrows.
void PaintOverlay(const View& view, const Layout& layout, Canvas& canvas);
void PaintRoute(const View& view, const Layout& layout, Canvas& canvas);
void PaintFrames(const View& view, const Placed& place, Canvas& canvas);
// From the right end of `box`, as much as fits.
void PaintFrameLegend(const View& view, Box box, Canvas& canvas);

// At a lane's right, for the range in view. Either line may be empty.
std::array<std::string, 2> FiguresOf(const View& view, const Placed& place);
std::array<std::string, 2> FiguresOfFrames(const View& view, const Lane& lane);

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
