// Draws a tables::Graph, at any size.
#pragma once

#include <map>

#include "tables/graph.h"
#include "timeline/axis.h"

namespace stallscope::viewer::tabs {

// The room on each side of the times, the same in all plots.
inline constexpr float kLegendWidth = 210;
inline constexpr float kScaleWidth = 60;
inline constexpr float kLegendRow = 17;
inline constexpr timeline::Color kChosenColor = 0xFF7EE05A;

// A label keeps its colour from graph to graph and from zoom to zoom, unless one beside it has the same.
class GraphColors {
 public:
  // For the graph's series if it stacks them, and else for its lanes.
  std::vector<timeline::Color> Assign(const tables::Graph& graph);

 private:
  std::map<std::string, size_t> given_;
};

class GraphPainter {
 public:
  // `graph` may be of another range than `axis`: it is drawn at its own times.
  GraphPainter(const tables::Graph& graph, const std::vector<timeline::Color>& colors,
               const timeline::Axis& axis, float height, bool dark);

  void PaintData(timeline::Canvas& canvas) const;
  // To the left and right of the axis.
  void PaintLabels(timeline::Canvas& canvas) const;

  // What a click at this point selects; null for nothing.
  const tables::Graph::Entry* EntryAt(timeline::Point point) const;
  std::optional<size_t> LaneAt(float y) const;
  std::optional<size_t> BinAt(float x) const;
  // Of all CPUs or of a GPU in kStacked, and else of one CPU or engine.
  double ShareAt(size_t lane, size_t series, size_t bin) const;
  // Of a graph of values.
  std::string ValueText(double value) const;

 private:
  timeline::Box LaneBox(size_t lane) const;
  timeline::Box BinBox(size_t bin, float top, float bottom) const;
  timeline::Box LegendBox(size_t series) const;
  timeline::Color ColorOf(size_t index, bool is_chosen) const;
  std::pair<double, double> ValueRange(size_t lane) const;
  void PaintStack(size_t lane, timeline::Canvas& canvas) const;
  void PaintPresence(size_t lane, timeline::Canvas& canvas) const;
  void PaintBars(size_t lane, timeline::Canvas& canvas) const;
  void PaintValues(size_t lane, timeline::Canvas& canvas) const;
  void PaintLaneName(size_t lane, timeline::Canvas& canvas) const;
  void PaintEntry(timeline::Box box, const std::string& label, timeline::Color color,
                  timeline::Canvas& canvas) const;

  const tables::Graph& graph_;
  const std::vector<timeline::Color>& colors_;
  timeline::Axis axis_;
  float height_;
  const timeline::Theme& theme_;
  double capacity_;
  double top_share_ = 1;
  float lane_name_width_ = 0;  // Beside the legend.
  bool shows_chosen_ = false;  // The selected tasks have rows here, so the others stand back.
  std::vector<float> edges_;   // Of the bins.
};

}  // namespace stallscope::viewer::tabs
