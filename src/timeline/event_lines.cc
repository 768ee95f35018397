#include "timeline/event_lines.h"

#include <algorithm>
#include <cmath>

namespace stallscope::timeline {
namespace {

using LineKind = EventLine::Kind;

Color ColorOf(LineKind kind, const Theme& theme) {
  if (kind == LineKind::kWarning) return theme.dark ? 0xFFF2C21B : 0xFFD9A000;
  if (kind == LineKind::kMarked) return theme.dark ? 0xFFE9E2A6 : 0xFFE6D277;
  if (kind == LineKind::kMarkedAndSelected) return theme.dark ? 0xFFFFEA00 : 0xFFFFCC00;
  return kind == LineKind::kError ? theme.alert : theme.picked;
}

// Each kind has its own dashes and its own sign on the ruler, for those who cannot tell red from yellow.
void PaintLine(float x, float top, LineKind kind, Color color, Canvas& canvas) {
  const float bottom = canvas.clip().bottom;
  if (kind == LineKind::kSelected) return canvas.VerticalLine(x, top, bottom, color);
  if (kind == LineKind::kMarked || kind == LineKind::kMarkedAndSelected) {
    canvas.VerticalLine(x, top, bottom, color, kind == LineKind::kMarked ? 2 : 3);
    return canvas.AddPolygon(
        {{x - 4, top - 10}, {x + 4, top - 10}, {x + 4, top - 4}, {x, top}, {x - 4, top - 4}}, color);
  }
  const int dash = kind == LineKind::kError ? 10 : 4;
  canvas.VerticalLine(x, top, bottom, 0xFFFFFFFF, 2);
  for (int y = static_cast<int>(top); y < static_cast<int>(bottom); y += dash + 4)
    canvas.VerticalLine(x, static_cast<float>(y), static_cast<float>(y + dash), color, 2);
  if (kind == LineKind::kError) return canvas.Disc({x, top - 4}, 4, color);
  canvas.AddPolygon({{x, top - 9}, {x + 5, top}, {x - 5, top}}, color);
}

}  // namespace

std::vector<const EventLine*> PaintEventLines(const std::vector<EventLine>& lines, const Axis& axis,
                                              float top, const Theme& theme, Canvas& canvas) {
  const auto end = std::ranges::upper_bound(lines, axis.range.end, {}, &EventLine::ts);
  std::vector<const EventLine*> shown;
  for (auto line = std::ranges::lower_bound(lines, axis.range.start, {}, &EventLine::ts); line < end;) {
    shown.push_back(&*line);
    const Time next_pixel = std::max(axis.TimeAt(std::floor(axis.XOf(line->ts)) + 1), line->ts + 1);
    line = std::ranges::lower_bound(line + 1, end, next_pixel, {}, &EventLine::ts);
  }
  // So many would hide the lanes.
  const bool is_dense = static_cast<float>(shown.size()) > axis.width() / 8;
  for (const EventLine* line : shown) {
    const float x = axis.XOf(line->ts);
    const Color color = ColorOf(line->kind, theme);
    if (is_dense) {
      const float left = std::floor(x);
      canvas.Add({{left, top - 4, left + 1, top}, color});
      canvas.Add({{left, top, left + 1, canvas.clip().bottom}, WithAlpha(color, 0.25F)});
    } else {
      PaintLine(x, top, line->kind, color, canvas);
    }
  }
  if (is_dense) shown.clear();
  return shown;
}

}  // namespace stallscope::timeline
