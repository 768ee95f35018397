#include "timeline/task_label.h"

#include "analysis/basics/task_labels.h"
#include "base/text.h"

namespace stallscope::timeline {

float PaintTaskLabel(Canvas& canvas, Point at, float room, std::string_view label, const Theme& theme,
                     Font font) {
  constexpr float kGap = 6;
  constexpr size_t kMoreThanFits = 1024;
  const FontMetrics& metrics = canvas.metrics();
  const auto [name, number] = SplitLabel(label);
  float for_number = number.empty() ? 0 : kGap + metrics.WidthOf(number, Font::kSmall);
  if (for_number > room / 2) for_number = 0;
  const std::string fitted = metrics.Fit(Printable(name.substr(0, kMoreThanFits)), font, room - for_number);
  canvas.Label(at, room, fitted, theme.text, font);
  const float end = at.x + metrics.WidthOf(fitted, font);
  if (for_number > 0) canvas.Label({end + kGap, at.y}, for_number, number, theme.faint_text, Font::kSmall);
  return end + for_number;
}

}  // namespace stallscope::timeline
