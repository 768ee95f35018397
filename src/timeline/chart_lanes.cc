#include "timeline/chart_lanes.h"

#include <fmt/core.h>

#include <cmath>
#include "timeline/time_text.h"

namespace stallscope::timeline {
namespace {

constexpr size_t kSummaryFanOut = 16;

const ChartLine& LineOf(const View& view, const Lane& lane) { return *view.timeline().charts[lane.id]; }

}  // namespace

// fmin and fmax pass over NaN, which marks a value that is not known.
void Extremes::Include(Extremes other) {
  lowest = std::fmin(lowest, other.lowest);
  highest = std::fmax(highest, other.highest);
}

ChartLine::ChartLine(ChartSeries series) : series_(std::move(series)) {
  for (size_t below = series_.values.size(); below >= 2 * kSummaryFanOut; below /= kSummaryFanOut) {
    std::vector<Extremes> level(below / kSummaryFanOut);
    for (size_t node = 0; node < level.size() * kSummaryFanOut; ++node) {
      level[node / kSummaryFanOut].Include(
          levels_.empty() ? Extremes{series_.values[node], series_.values[node]} : levels_.back()[node]);
    }
    levels_.push_back(std::move(level));
  }
}

Extremes ChartLine::Within(TimeRange range) const {
  const std::vector<Time>& ts = series_.ts;
  auto first = static_cast<size_t>(std::ranges::upper_bound(ts, range.start) - ts.begin());
  auto last = std::max(first, static_cast<size_t>(std::ranges::lower_bound(ts, range.end) - ts.begin()));
  first -= first > 0 ? 1 : 0;
  Extremes found;
  for (size_t level = 0; first < last; ++level, first /= kSummaryFanOut, last /= kSummaryFanOut) {
    const auto include = [&](size_t node) {
      found.Include(level == 0 ? Extremes{series_.values[node], series_.values[node]}
                               : levels_[level - 1][node]);
    };
    const bool is_top = level == levels_.size();
    while (first < last && (is_top || first % kSummaryFanOut != 0)) include(first++);
    while (first < last && last % kSummaryFanOut != 0) include(--last);
  }
  return found;
}

std::vector<std::pair<ProcessId, Lane>> BuildChartLanes(const Trace& trace, Timeline& timeline) {
  std::vector<std::pair<ProcessId, Lane>> lanes;
  const auto add = [&](ChartSeries series) {
    lanes.emplace_back(series.process, Lane{Lane::Kind::kChart, static_cast<uint32_t>(timeline.charts.size()),
                                            series.name, series.source});
    timeline.charts.push_back(std::make_shared<ChartLine>(std::move(series)));
  };
  unsigned kinds = 0;
  for (ChartSeries& series : BuildCharts(trace)) {
    kinds |= BitOf(series.kind);
    add(std::move(series));
  }
  for (const ChartKind kind : kChartKinds) {
    if ((kinds & BitOf(kind)) == 0) add({.kind = kind, .name = fmt::format("No {} chart", NameOf(kind))});
  }
  return lanes;
}

// GPUView's, where it has one. Each series has a lane and a label too, so no reader depends on the hue.
Color ColorOfChart(const ChartSeries& series, const Theme& theme) {
  using enum ChartSeries::Memory;
  if (series.kind == ChartKind::kPresent || series.memory == kLocal) return kPagingColor;
  if (series.memory == kSystem) return theme.AccentOf(Tint::kHardware);
  if (series.memory == kDma) return theme.AccentOf(Tint::kProcess);
  if (series.kind == ChartKind::kHeat) return kDroppedColor;
  return theme.AccentOf(series.kind == ChartKind::kPower ? Tint::kPath : Tint::kFrames);
}

void PaintChart(const View& view, const Placed& place, Canvas& canvas) {
  const ChartLine& line = LineOf(view, *place.lane);
  const Theme& theme = ThemeFor(view.options.dark);
  const Box box{place.box.left, place.box.top + 5, place.box.right, place.box.bottom - 3};
  const Extremes shown = line.Within(view.range());
  if (shown.empty()) {
    return canvas.Label({box.left + 8, place.box.middle()}, box.width() - 16,
                        line.series().ts.empty() ? WhyNoChart(line.series().kind) : "No values in view.",
                        theme.faint_text, Font::kSmall);
  }
  // In halves, so that the span of any two values is finite.
  const double floor = std::min(shown.lowest, 0.0) / 2;
  const double span = shown.highest / 2 - floor;
  const auto y_of = [&](double value) {
    const auto share = static_cast<float>(span > 0 ? (value / 2 - floor) / span : 0);
    return std::round((box.bottom - share * box.height()) * view.scale()) / view.scale();
  };
  const Color color = ColorOfChart(line.series(), theme);
  const Color fill = Mix(theme.LaneBackground(place.area->tint), color, 0.22F);
  const Columns columns{view.range(), std::max(1, static_cast<int>(std::lround(box.width() * view.scale())))};
  std::vector<Box> strokes;
  for (int column = 0; column < columns.count; ++column) {
    // With the value before it, so that a step on a column's edge is joined up.
    const Time start = std::max(view.range().start, columns.StartOf(column) - 1);
    const Extremes here = line.Within({start, std::min(view.range().end, columns.StartOf(column + 1))});
    if (here.empty()) continue;
    const float left = box.left + static_cast<float>(column) * canvas.hairline();
    const float right = box.left + static_cast<float>(column + 1) * canvas.hairline();
    canvas.Add({{left, y_of(here.lowest), right, box.bottom}, fill});
    strokes.push_back({left, y_of(here.highest) - 1, right, y_of(here.lowest)});
  }
  for (const Box stroke : strokes) canvas.Add({stroke, color});
}

std::array<std::string, 2> FiguresOfChart(const View& view, const Lane& lane) {
  const ChartLine& line = LineOf(view, lane);
  const Extremes shown = line.Within(view.range());
  if (shown.empty()) return {};
  return {"peak " + FormatValue(line.series().unit, shown.highest),
          "lowest " + FormatValue(line.series().unit, shown.lowest)};
}

Tooltip TooltipOfChart(const View& view, const Lane& lane, float x) {
  const ChartLine& line = LineOf(view, lane);
  if (line.series().ts.empty()) return {lane.label, {{"", WhyNoChart(line.series().kind)}}};
  const Extremes here = line.Within({view.TimeAt(x), view.TimeAt(x + 1)});
  if (here.empty()) return {};
  const std::string lowest = FormatValue(line.series().unit, here.lowest);
  const std::string highest = FormatValue(line.series().unit, here.highest);
  Tooltip tip{lane.label,
              {{"Value", lowest == highest ? lowest : lowest + " to " + highest},
               {"Time", TimeInView(view, view.TimeAt(x))}}};
  if (!lane.detail.empty()) tip.rows.emplace_back("Of", lane.detail);
  return tip;
}

}  // namespace stallscope::timeline
