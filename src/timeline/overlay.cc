#include <algorithm>
#include <cmath>

#include "timeline/event_lines.h"
#include "timeline/paint.h"

namespace stallscope::timeline {
namespace {

constexpr float kRunMiddle = 10.5F;  // From the top of a thread's lane.

class OverlayPainter {
 public:
  OverlayPainter(const View& view, const Layout& layout, Canvas& canvas)
      : view_(view),
        layout_(layout),
        canvas_(canvas),
        theme_(ThemeFor(view.options.dark)),
        plot_(view.plot()) {}

  void Paint() {
    for (const DisplayId display : view_.vsync_lines) PaintVsyncs(view_.trace().gpu.displays[display]);
    PaintSelection(view_, AxisOf(view_), canvas_);
    const std::optional<Hit>& selected = view_.selected();
    if (selected && selected->item == Item::kLink) PaintLink(selected->place.path->path.links[selected->id]);
    for (const auto& lines : view_.event_lines) PaintLines(*lines);
    if (selected && selected->item == Item::kMark) {
      const Mark& mark = view_.trace().marks[selected->id];
      PaintLines({{mark.ts, mark.thread, EventLine::Kind::kSelected}});
    }
  }

 private:
  void PaintVsyncs(const Display& display) {
    const auto end = std::ranges::upper_bound(display.vsyncs, view_.range().end);
    auto vsync = std::ranges::lower_bound(display.vsyncs, view_.range().start);
    // Lines closer than this would hide the lanes.
    const bool is_dense = static_cast<float>(end - vsync) > plot_.width() / 4;
    for (; vsync < end && !is_dense; ++vsync)
      canvas_.VerticalLine(view_.XOf(*vsync), kRulerHeight, plot_.bottom,
                           WithAlpha(VsyncColor(display.number), 0.6F));
    if (is_dense)
      canvas_.Add({{view_.XOf(*vsync), kRulerHeight, view_.XOf(*std::prev(end)), plot_.bottom},
                   WithAlpha(VsyncColor(display.number), 0.08F)});
  }

  // At the edge of the scrolling part, if the thread is out of sight.
  float YOf(ThreadId thread) const {
    const Placed* lane = layout_.FindThread(thread);
    return std::clamp(lane == nullptr ? 0 : lane->box.top + kRunMiddle, layout_.scroll_top + 3,
                      std::max(layout_.scroll_top + 3, plot_.bottom - 3));
  }

  void PaintLink(const PathLink& link) {
    const Point from{view_.XOf(link.ts), YOf(link.from)};
    canvas_.VerticalLine(from.x, kRulerHeight, plot_.bottom, WithAlpha(theme_.picked, 0.35F));
    canvas_.Disc(from, 3.5F, theme_.picked);
    canvas_.Arrow(from, {view_.XOf(link.resumed), YOf(link.to)}, theme_.picked);
  }

  void PaintLines(const std::vector<EventLine>& lines) {
    for (const EventLine* line : PaintEventLines(lines, AxisOf(view_), kRulerHeight, theme_, canvas_)) {
      if (line->kind == EventLine::Kind::kSelected) PaintOwner(view_.XOf(line->ts), line->thread);
    }
  }

  void PaintOwner(float x, ThreadId thread) {
    if (!view_.options.event_arrows || thread == kNone<ThreadId>) return;
    const auto pointer = [&](float tip, float direction, Color color) {
      canvas_.AddPolygon({{x, tip}, {x - 5, tip - 8 * direction}, {x + 5, tip - 8 * direction}}, color);
    };
    const Placed* lane = layout_.FindThread(thread);
    if (lane == nullptr) return canvas_.Disc({x, layout_.scroll_top + 6}, 4, theme_.text);
    if (lane->box.top < layout_.scroll_top) return pointer(layout_.scroll_top + 1, -1, theme_.text);
    if (lane->box.top > plot_.bottom) return pointer(plot_.bottom - 1, 1, theme_.text);
    pointer(lane->box.top + 1, 1, theme_.picked);
  }

  const View& view_;
  const Layout& layout_;
  Canvas& canvas_;
  const Theme& theme_;
  Box plot_;
};

}  // namespace

void PaintOverlay(const View& view, const Layout& layout, Canvas& canvas) {
  OverlayPainter(view, layout, canvas).Paint();
}

}  // namespace stallscope::timeline
