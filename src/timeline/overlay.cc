#include <algorithm>
#include <cmath>

#include "timeline/paint.h"

namespace stallscope::timeline {
namespace {

constexpr float kRunMiddle = 14;  // From the top of a thread's lane.

using LineKind = EventLine::Kind;

Color ColorOf(LineKind kind, const Theme& theme) {
  if (kind == LineKind::kWarning) return theme.dark ? 0xFFF2C21B : 0xFFD9A000;
  if (kind == LineKind::kMarked) return theme.dark ? 0xFFE9E2A6 : 0xFFE6D277;
  if (kind == LineKind::kMarkedAndSelected) return theme.dark ? 0xFFFFEA00 : 0xFFFFCC00;
  return theme.alert;
}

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
    for (const auto& lines : view_.event_lines) PaintEventLines(*lines);
    if (selected && selected->item == Item::kMark) {
      const Mark& mark = view_.trace().marks[selected->id];
      PaintEventLines({{mark.ts, mark.thread, LineKind::kSelected}});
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
    canvas_.VerticalLine(from.x, kRulerHeight, plot_.bottom, WithAlpha(theme_.alert, 0.35F));
    canvas_.Disc(from, 3.5F, theme_.alert);
    canvas_.Arrow(from, {view_.XOf(link.resumed), YOf(link.to)}, theme_.alert);
  }

  // A pixel shows the first of its lines, so those of one list should be of one kind.
  void PaintEventLines(const std::vector<EventLine>& lines) {
    const auto end = std::ranges::upper_bound(lines, view_.range().end, {}, &EventLine::ts);
    std::vector<const EventLine*> shown;
    for (auto line = std::ranges::lower_bound(lines, view_.range().start, {}, &EventLine::ts); line < end;) {
      shown.push_back(&*line);
      const Time next_pixel = std::max(view_.TimeAt(std::floor(view_.XOf(line->ts)) + 1), line->ts + 1);
      line = std::ranges::lower_bound(line + 1, end, next_pixel, {}, &EventLine::ts);
    }
    // So many would hide the lanes.
    const bool is_dense = static_cast<float>(shown.size()) > plot_.width() / 8;
    for (const EventLine* line : shown) {
      const float x = view_.XOf(line->ts);
      const Color color = ColorOf(line->kind, theme_);
      if (is_dense) {
        const float left = std::floor(x);
        canvas_.Add({{left, kRulerHeight - 4, left + 1, kRulerHeight}, color});
        canvas_.Add({{left, kRulerHeight, left + 1, plot_.bottom}, WithAlpha(color, 0.25F)});
        continue;
      }
      PaintLine(x, line->kind, color);
      if (line->kind == LineKind::kSelected) PaintOwner(x, line->thread);
    }
  }

  // Each kind has its own dashes and its own sign on the ruler, for those who cannot tell red from yellow.
  void PaintLine(float x, LineKind kind, Color color) {
    constexpr float kTop = kRulerHeight;
    if (kind == LineKind::kSelected) return canvas_.VerticalLine(x, kTop, plot_.bottom, color);
    if (kind == LineKind::kMarked || kind == LineKind::kMarkedAndSelected) {
      canvas_.VerticalLine(x, kTop, plot_.bottom, color, kind == LineKind::kMarked ? 2 : 3);
      return canvas_.AddPolygon(
          {{x - 4, kTop - 10}, {x + 4, kTop - 10}, {x + 4, kTop - 4}, {x, kTop}, {x - 4, kTop - 4}}, color);
    }
    const int dash = kind == LineKind::kError ? 10 : 4;
    canvas_.VerticalLine(x, kTop, plot_.bottom, 0xFFFFFFFF, 2);
    for (int y = static_cast<int>(kTop); y < static_cast<int>(plot_.bottom); y += dash + 4)
      canvas_.VerticalLine(x, static_cast<float>(y), static_cast<float>(y + dash), color, 2);
    if (kind == LineKind::kError) return canvas_.Disc({x, kTop - 4}, 4, color);
    canvas_.AddPolygon({{x, kTop - 9}, {x + 5, kTop}, {x - 5, kTop}}, color);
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
    pointer(lane->box.top + 1, 1, theme_.alert);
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
