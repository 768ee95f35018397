#include <fmt/core.h>

#include "timeline/axis.h"

namespace stallscope::timeline {
namespace {

constexpr float kLeastTickDistance = 70;

// One, two or five times a power of ten.
Duration TickStep(const Axis& axis) {
  const double least = static_cast<double>(axis.range.length()) * kLeastTickDistance /
                       std::max(axis.width(), kLeastTickDistance);
  for (Duration power = 1;; power *= 10) {
    for (const Duration factor : {1, 2, 5}) {
      if (static_cast<double>(power * factor) >= least) return power * factor;
    }
  }
}

}  // namespace

void PaintRuler(const View& view, const Axis& axis, Canvas& canvas) {
  const Theme& theme = ThemeFor(view.options.dark);
  const float width = canvas.clip().right;
  const Time origin = view.trace().info.origin();
  canvas.Add({{0, 0, width, kRulerHeight}, Mix(theme.panel, theme.line, 0.45F)});

  const Duration step = TickStep(axis);
  constexpr std::pair<Duration, const char*> kUnits[] = {
      {kSecond, "s"}, {kMillisecond, "ms"}, {kMicrosecond, "us"}, {1, "ns"}};
  const auto [unit, unit_name] =
      *std::ranges::find_if(kUnits, [&](const auto& entry) { return entry.first <= step * 10; });
  canvas.Label({10, kRulerHeight / 2}, axis.left - 14,
               fmt::format("{} s  ({})", FormatSeconds(axis.range.start - origin), unit_name), theme.text);
  if (width - axis.right >= 100)
    canvas.Label({width - 8, kRulerHeight / 2}, 180, "In view", theme.faint_text, Font::kSmall, true);

  const Duration minor = std::max<Duration>(1, step / 5);
  for (Duration offset = (axis.range.start - origin + minor - 1) / minor * minor;
       origin + offset <= axis.range.end; offset += minor) {
    const float x = axis.XOf(origin + offset);
    const bool is_major = offset % step == 0;
    canvas.VerticalLine(x, kRulerHeight - (is_major ? 20 : 5), kRulerHeight,
                        Mix(theme.line, theme.faint_text, is_major ? 0.7F : 0.45F));
    if (!is_major) continue;
    // The larger units stand at the left.
    const Duration shown = unit == kSecond ? offset : offset % (1000 * unit);
    std::string label = step < unit ? fmt::format("{}.{}", shown / unit, shown % unit * 10 / unit)
                                    : std::to_string(shown / unit);
    if (shown == 0 && offset > 0)
      label =
          FormatSeconds(offset).substr(0, FormatSeconds(offset).size() -
                                              (unit == kMillisecond ? 10 : (unit == kMicrosecond ? 6 : 3))) +
          " s";
    if (canvas.metrics().WidthOf(label, Font::kSmall) < axis.right - x - 4)
      canvas.Label({x + 4, kRulerHeight - 15}, 200, label, theme.faint_text, Font::kSmall);
  }

  const std::vector<TimeRange>& gaps = view.trace().scheduling.gaps;
  for (auto gap = FirstEndingAfter(gaps, axis.range.start);
       gap != gaps.end() && gap->start < axis.range.end;) {
    const float left = std::max(axis.left, axis.XOf(gap->start));
    const float right = std::clamp(axis.XOf(gap->end), left + 1, axis.right + 1);
    canvas.Add({{left, kRulerHeight - 5, right, kRulerHeight - 1}, theme.alert});
    gap = std::max(gap + 1, FirstEndingAfter(gaps, axis.TimeAt(right)));
  }
  canvas.HorizontalLine(0, width, kRulerHeight, theme.line);
}

}  // namespace stallscope::timeline
