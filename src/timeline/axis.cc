#include "timeline/axis.h"

#include <cmath>

namespace stallscope::timeline {

float Axis::XOf(Time ts) const {
  const double share = static_cast<double>(ts - range.start) / static_cast<double>(range.length());
  return left + static_cast<float>(std::clamp(share, -1.0, 2.0) * width());
}

Time Axis::TimeAt(float x) const {
  const double share = std::clamp((x - left) / width(), 0.0F, 1.0F);
  return range.start + static_cast<Duration>(share * static_cast<double>(range.length()));
}

void PaintSelection(const View& view, const Axis& axis, Canvas& canvas) {
  const Theme& theme = ThemeFor(view.options.dark);
  const float bottom = canvas.clip().bottom;
  // A tint over all that is in view would set nothing apart.
  const auto fills_view = [&](TimeRange range) { return range.ClippedTo(axis.range) == axis.range; };
  if (view.highlight) {
    const std::vector<TimeRange>& ranges = view.highlight->ranges;
    for (auto range = FirstEndingAfter(ranges, axis.range.start);
         range != ranges.end() && range->start < axis.range.end && !fills_view(*range);) {
      const float left = std::floor(std::max(axis.left, axis.XOf(range->start)));
      const float right = std::max(left + 1, std::floor(std::min(axis.right, axis.XOf(range->end))));
      canvas.Add({{left, 0, right, bottom}, WithAlpha(theme.selection, 0.16F)});
      range = std::max(range + 1, FirstEndingAfter(ranges, axis.TimeAt(right)));
    }
  }
  if (view.selected_range && view.selected_range->Overlaps(axis.range)) {
    const float left = axis.XOf(view.selected_range->start);
    const float right = axis.XOf(view.selected_range->end);
    if (!fills_view(*view.selected_range))
      canvas.Add({{std::max(left, axis.left), 0, std::min(right, axis.right), bottom},
                  WithAlpha(theme.selection, 0.14F)});
    for (const float x : {left, right}) {
      if (axis.left <= x && x <= axis.right) canvas.VerticalLine(x, 0, bottom, theme.selection);
    }
  }
  if (view.tracked) canvas.VerticalLine(axis.XOf(*view.tracked), 0, bottom, theme.faint_text);
}

}  // namespace stallscope::timeline
