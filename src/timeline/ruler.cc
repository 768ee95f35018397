#include <fmt/core.h>

#include "timeline/paint.h"

namespace stallscope::timeline {
namespace {

constexpr float kLeastTickDistance = 70;

// One, two or five times a power of ten.
Duration TickStep(const View& view) {
  const double least = static_cast<double>(view.range().length()) * kLeastTickDistance /
                       std::max(view.plot().width(), kLeastTickDistance);
  for (Duration power = 1;; power *= 10) {
    for (const Duration factor : {1, 2, 5}) {
      if (static_cast<double>(power * factor) >= least) return power * factor;
    }
  }
}

}  // namespace

void PaintRuler(const View& view, Canvas& canvas) {
  const Theme& theme = ThemeFor(view.options.dark);
  const Box plot = view.plot();
  const Time origin = view.trace().info.range.start;
  canvas.Add({{0, 0, view.width(), kRulerHeight}, Mix(theme.panel, theme.line, 0.45F)});

  const Duration step = TickStep(view);
  constexpr std::pair<Duration, const char*> kUnits[] = {
      {kSecond, "s"}, {kMillisecond, "ms"}, {kMicrosecond, "us"}, {1, "ns"}};
  const auto [unit, unit_name] =
      *std::ranges::find_if(kUnits, [&](const auto& entry) { return entry.first <= step * 10; });
  canvas.Label({10, kRulerHeight / 2}, plot.left - 14,
               fmt::format("{} s  ({})", FormatSeconds(view.range().start - origin), unit_name), theme.text);
  if (plot.right < view.width())
    canvas.Label({view.width() - 8, kRulerHeight / 2}, 180, "In view", theme.faint_text, Font::kSmall, true);

  const Duration minor = std::max<Duration>(1, step / 5);
  for (Duration offset = (view.range().start - origin + minor - 1) / minor * minor;
       origin + offset <= view.range().end; offset += minor) {
    const float x = view.XOf(origin + offset);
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
    if (canvas.metrics().WidthOf(label, Font::kSmall) < plot.right - x - 4)
      canvas.Label({x + 4, kRulerHeight - 15}, 200, label, theme.faint_text, Font::kSmall);
  }

  const std::vector<TimeRange>& gaps = view.trace().scheduling.gaps;
  for (auto gap = FirstEndingAfter(gaps, view.range().start);
       gap != gaps.end() && gap->start < view.range().end;) {
    const float left = std::max(plot.left, view.XOf(gap->start));
    const float right = std::clamp(view.XOf(gap->end), left + 1, plot.right + 1);
    canvas.Add({{left, kRulerHeight - 5, right, kRulerHeight - 1}, theme.alert});
    gap = std::max(gap + 1, FirstEndingAfter(gaps, view.TimeAt(right)));
  }
  canvas.HorizontalLine(0, view.width(), kRulerHeight, theme.line);
}

}  // namespace stallscope::timeline
