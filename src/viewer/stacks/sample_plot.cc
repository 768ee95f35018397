#include "viewer/stacks/sample_plot.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "timeline/theme.h"

namespace stallscope::viewer {

SamplePlot::SamplePlot(Workspace& workspace) : TimePlot(workspace, kMargin, kMargin) {
  setObjectName("sample_plot");
  setFixedHeight(64);
}

void SamplePlot::Show(std::shared_ptr<const std::vector<Time>> times, Duration period) {
  times_ = std::move(times);
  period_ = period;
  update();
}

void SamplePlot::Paint(const timeline::View& view, const timeline::Axis& axis, timeline::Canvas& canvas) {
  constexpr float kCaptionHeight = 17;
  const timeline::Theme& theme = timeline::ThemeFor(view.options.dark);
  const float bottom = canvas.clip().bottom;
  canvas.HorizontalLine(0, canvas.clip().right, bottom, theme.line);
  if (!times_) return;
  // A column spans whole periods, or it would hold now one sample more and now one less.
  const Duration period = std::max<Duration>(period_, 1);
  const Duration step =
      (axis.range.length() / std::max<Duration>(std::lround(axis.width()), 1) / period + 1) * period;
  std::vector<std::pair<Time, float>> columns;
  float most = 1;
  for (Time ts = axis.range.start - axis.range.start % step; ts < axis.range.end; ts += step) {
    const auto count = std::ranges::lower_bound(*times_, ts + step) - std::ranges::lower_bound(*times_, ts);
    if (count == 0) continue;
    columns.emplace_back(ts,
                         static_cast<float>(count) * static_cast<float>(period) / static_cast<float>(step));
    most = std::max(most, std::round(columns.back().second));
  }
  const timeline::Color color =
      timeline::Mix(theme.AccentOf(timeline::Tint::kProcess), theme.background, 0.25F);
  for (const auto& [ts, cpus] : columns) {
    const float height = std::max(1.0F, std::min(cpus / most, 1.0F) * (bottom - kCaptionHeight));
    canvas.Add({{std::max(axis.left, axis.XOf(ts)), bottom - height,
                 std::min(axis.right, axis.XOf(ts + step)), bottom},
                color});
  }
  canvas.Label({axis.left, kCaptionHeight / 2}, axis.width(),
               times_->empty()
                   ? "No samples. Drag to select a range."
                   : fmt::format("Busy CPUs by samples, 0 to {:.0f}. Drag to select a range.", most),
               theme.faint_text, timeline::Font::kSmall);
}

}  // namespace stallscope::viewer
