// The present, memory, reference, power and heat charts: a lane for each series, scaled to its peak in view.
#pragma once

#include <limits>

#include "analysis/objects/charts.h"
#include "timeline/canvas.h"
#include "timeline/tooltip.h"

namespace stallscope::timeline {

constexpr unsigned BitOf(ChartKind kind) { return 1U << static_cast<unsigned>(kind); }

struct Extremes {
  double lowest = std::numeric_limits<double>::infinity();
  double highest = -std::numeric_limits<double>::infinity();

  bool empty() const { return lowest > highest; }
  void Include(Extremes other);
};

// A series with a tree of fan-out 16, so that the extremes of any range cost next to nothing.
class ChartLine {
 public:
  explicit ChartLine(ChartSeries series);

  const ChartSeries& series() const { return series_; }
  // Exact, of the values that hold anywhere in `range`.
  Extremes Within(TimeRange range) const;

 private:
  ChartSeries series_;
  std::vector<std::vector<Extremes>> levels_;  // Level n: of each 16^(n+1) values.
};

// Fills `timeline.charts`, and gives their lanes by process. Those of kNone are the machine's, and include a
// lane for each kind of chart that has no series, which says why.
std::vector<std::pair<ProcessId, Lane>> BuildChartLanes(const Trace& trace, Timeline& timeline);

Color ColorOfChart(const ChartSeries& series, const Theme& theme);
void PaintChart(const View& view, const Placed& place, Canvas& canvas);
std::array<std::string, 2> FiguresOfChart(const View& view, const Lane& lane);
// For the pixel at `x`.
Tooltip TooltipOfChart(const View& view, const Lane& lane, float x);

}  // namespace stallscope::timeline
