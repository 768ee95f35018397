#include "timeline/axis.h"
#include "timeline/time_text.h"

namespace stallscope::timeline {
namespace {

constexpr float kLeastTickDistance = 80;
// Below this, a tick's whole time has too many digits to read.
constexpr Duration kLeastStepOfWholeTimes = 100 * kMicrosecond;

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

// All of these count from the start of the trace.
struct Ticks {
  Duration step;
  Duration base = 0;  // If not zero, the labels give what to add to it.
  Duration base_resolution = 0;
  Duration unit = kSecond;

  std::string LabelAt(Duration time) const {
    return (base > 0 ? "+" : "") + FormatInUnit(time - base, unit, step);
  }
};

Ticks ChooseTicks(const Axis& axis, Time origin) {
  const Duration step = TickStep(axis);
  if (step >= kLeastStepOfWholeTimes) return {step};
  const Duration resolution = step < kMicrosecond ? kMicrosecond : kMillisecond;
  return {step, (axis.range.start - origin) / resolution * resolution, resolution, resolution / 1000};
}

void PaintTicks(const Ticks& ticks, const Axis& axis, Time origin, const Theme& theme, Canvas& canvas) {
  const Duration minor = ticks.step % 5 == 0 ? ticks.step / 5 : 1;
  for (Duration time = (axis.range.start - origin + minor - 1) / minor * minor;
       origin + time <= axis.range.end; time += minor) {
    const float x = axis.XOf(origin + time);
    const bool is_major = time % ticks.step == 0;
    canvas.VerticalLine(x, is_major ? 4 : kRulerHeight - 4, kRulerHeight,
                        Mix(theme.line, theme.faint_text, is_major ? 0.7F : 0.45F));
    if (!is_major) continue;
    const std::string label = ticks.LabelAt(time);
    if (canvas.metrics().WidthOf(label, Font::kSmall) < axis.right - x - 4)
      canvas.Label({x + 4, kRulerHeight / 2 - 1}, 200, label, theme.text, Font::kSmall);
  }
}

void PaintLosses(const std::vector<TimeRange>& gaps, const Axis& axis, const Theme& theme, Canvas& canvas) {
  for (auto gap = FirstEndingAfter(gaps, axis.range.start);
       gap != gaps.end() && gap->start < axis.range.end;) {
    const float left = std::max(axis.left, axis.XOf(gap->start));
    const float right = std::clamp(axis.XOf(gap->end), left + 1, axis.right + 1);
    canvas.Add({{left, kRulerHeight - 5, right, kRulerHeight - 1}, theme.alert});
    gap = std::max(gap + 1, FirstEndingAfter(gaps, axis.TimeAt(right)));
  }
}

}  // namespace

void PaintRuler(const View& view, const Axis& axis, Canvas& canvas) {
  const Theme& theme = ThemeFor(view.options.dark);
  const float width = canvas.clip().right;
  const float middle = kRulerHeight / 2 - 1;
  const Time origin = view.trace().info.origin();
  canvas.Add({{0, 0, width, kRulerHeight}, theme.RulerBackground()});
  const Ticks ticks = ChooseTicks(axis, origin);
  if (ticks.base > 0) {
    canvas.Label({axis.left - 8, middle}, axis.left - 14,
                 FormatInUnit(ticks.base, kSecond, ticks.base_resolution) + " +", theme.text, Font::kBold,
                 true);
  } else {
    canvas.Label({10, middle}, axis.left - 14, "From " + FormatTime(axis.range.start - origin, axis.range),
                 theme.faint_text, Font::kSmall);
  }
  if (width - axis.right >= 100)
    canvas.Label({width - 8, middle}, width - axis.right - 12,
                 FormatDuration(axis.range.length()) + " in view", theme.faint_text, Font::kSmall, true);
  PaintTicks(ticks, axis, origin, theme, canvas);
  PaintLosses(view.trace().scheduling.gaps, axis, theme, canvas);
  canvas.HorizontalLine(0, width, kRulerHeight, theme.line);
}

}  // namespace stallscope::timeline
