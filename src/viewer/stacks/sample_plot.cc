#include "viewer/stacks/sample_plot.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "timeline/theme.h"

namespace stallscope::viewer {

SamplePlot::SamplePlot(Workspace& workspace) : TimePlot(workspace, kLeftMargin, kRightMargin) {
  setObjectName("sample_plot");
  setFixedHeight(52);
}

void SamplePlot::Show(std::shared_ptr<const std::vector<Time>> times, Duration period) {
  times_ = std::move(times);
  period_ = period;
  update();
}

void SamplePlot::Paint(const timeline::View& view, const timeline::Axis& axis, timeline::Canvas& canvas) {
  constexpr float kHeadroom = 6;
  const timeline::Theme& theme = timeline::ThemeFor(view.options.dark);
  const float bottom = canvas.clip().bottom;
  canvas.Add({{0, 0, axis.left, bottom}, theme.panel});
  canvas.Label({10, 16}, axis.left - 20, "Busy CPUs", theme.text, timeline::Font::kBold);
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
    const float height = std::max(1.0F, std::min(cpus / most, 1.0F) * (bottom - kHeadroom));
    canvas.Add({{std::max(axis.left, axis.XOf(ts)), bottom - height,
                 std::min(axis.right, axis.XOf(ts + step)), bottom},
                color});
  }
  canvas.Label({10, 34}, axis.left - 20,
               times_->empty() ? "no samples" : fmt::format("by samples, 0 to {:.0f}", most),
               theme.faint_text);
}

}  // namespace stallscope::viewer
