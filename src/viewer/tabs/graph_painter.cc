#include "viewer/tabs/graph_painter.h"

#include <fmt/core.h>

#include <cmath>

#include "base/text.h"

namespace stallscope::viewer::tabs {
namespace {

using tables::Graph;
using tables::GraphKind;
using timeline::Box;
using timeline::Canvas;
using timeline::Color;
using timeline::Font;

// After Okabe and Ito's set, whose colours stay apart in each kind of colour blindness.
constexpr std::array<Color, 7> kColors{0xFF2079C7, 0xFFE69F00, 0xFF009E73, 0xFFCC79A7,
                                       0xFF6BC0F0, 0xFFD55E00, 0xFFD9CC3A};
constexpr Color kRestColor = 0xFF98A2B0;
constexpr float kPadding = 4;
constexpr float kTallestBarLane = 24;
constexpr float kCpuNameWidth = 52;

}  // namespace

std::vector<Color> GraphColors::Assign(const Graph& graph) {
  const std::vector<Graph::Entry>& entries = IsStacked(graph.kind) ? graph.series : graph.lanes;
  std::vector<Color> colors(entries.size(), kRestColor);
  std::array<size_t, kColors.size()> uses{};
  std::vector<size_t> waiting;
  for (size_t index = 0; index < entries.size(); ++index) {
    if (entries[index].is_rest || entries[index].nodes.empty()) continue;
    const auto given = given_.find(entries[index].label);
    if (given == given_.end() || uses[given->second] > 0) {
      waiting.push_back(index);
      continue;
    }
    colors[index] = kColors[given->second];
    ++uses[given->second];
  }
  for (const size_t index : waiting) {
    const size_t least_used = std::ranges::min_element(uses) - uses.begin();
    ++uses[least_used];
    colors[index] = kColors[least_used];
    // Lanes are told apart by their place, so a stack has the last word.
    if (IsStacked(graph.kind)) given_[entries[index].label] = least_used;
    given_.emplace(entries[index].label, least_used);
  }
  return colors;
}

GraphPainter::GraphPainter(const Graph& graph, const std::vector<Color>& colors, const timeline::Axis& axis,
                           float height, bool dark)
    : graph_(graph),
      colors_(colors),
      axis_(axis),
      height_(height),
      theme_(timeline::ThemeFor(dark)),
      capacity_(graph.BinLength()) {
  const double pixels_per_ns = axis.width() / static_cast<double>(std::max<Duration>(1, axis.range.length()));
  const auto offset = static_cast<double>(graph.range().start - axis.range.start);
  for (size_t edge = 0; edge <= graph.bins; ++edge) {
    const double x = (offset + static_cast<double>(edge) * graph.BinLength()) * pixels_per_ns;
    edges_.push_back(axis.left + static_cast<float>(std::clamp<double>(x, 0, axis.width())));
  }
  for (size_t lane = 0; lane < graph.lanes.size() && graph.has_chosen && !shows_chosen_; ++lane)
    shows_chosen_ = std::ranges::any_of(graph.Of(lane, Graph::kChosen), [](double time) { return time > 0; });
  if (graph.kind == GraphKind::kStackedLanes &&
      graph.pivot->query().groups.front()->unit == tables::Unit::kId)
    lane_name_width_ = kCpuNameWidth;
  if (graph.kind != GraphKind::kStacked || graph.lanes.empty()) return;
  capacity_ *= static_cast<double>(graph.amount().capacity);
  double highest = 0;
  for (size_t bin = 0; bin < graph.bins; ++bin) {
    double total = 0;
    for (size_t series = 0; series < graph.series.size(); ++series) total += ShareAt(0, series, bin);
    highest = std::max(highest, total);
  }
  // Several GPUs reach more than 100%, and so may rounding.
  if (graph.amount().capacity == 1) top_share_ = std::max(1.0, std::ceil(highest - 0.05));
  for (const double top : {0.8, 0.6, 0.4, 0.3, 0.2, 0.1, 0.05, 0.02, 0.01, 0.005, 0.002, 0.001}) {
    if (highest <= top) top_share_ = top;
  }
}

double GraphPainter::ShareAt(size_t lane, size_t series, size_t bin) const {
  return graph_.Of(lane, series)[bin] / capacity_;
}

Box GraphPainter::LaneBox(size_t lane) const {
  float each = (height_ - 2 * kPadding) / static_cast<float>(graph_.lanes.size());
  if (graph_.kind == GraphKind::kLanes) each = std::min(each, kTallestBarLane);
  const auto top = [&](size_t number) { return std::round(kPadding + each * static_cast<float>(number)); };
  return {axis_.left, top(lane), axis_.right, top(lane + 1)};
}

Box GraphPainter::BinBox(size_t bin, float top, float bottom) const {
  return {edges_[bin], top, edges_[bin + 1], bottom};
}

Box GraphPainter::LegendBox(size_t series) const {
  const float top = kPadding + kLegendRow * static_cast<float>(series - 1);
  return {0, top, axis_.left - lane_name_width_, top + kLegendRow};
}

Color GraphPainter::ColorOf(size_t index, bool is_chosen) const {
  if (is_chosen) return kChosenColor;
  return shows_chosen_ ? timeline::Mix(colors_[index], 0xFF4A5565, 0.62F) : colors_[index];
}

void GraphPainter::PaintData(Canvas& canvas) const {
  for (size_t lane = 0; lane < graph_.lanes.size(); ++lane) {
    if (IsStacked(graph_.kind)) PaintStack(lane, canvas);
    if (graph_.kind == GraphKind::kLanes) PaintPresence(lane, canvas);
    if (graph_.kind == GraphKind::kBars) PaintBars(lane, canvas);
    if (graph_.kind == GraphKind::kValues) PaintValues(lane, canvas);
  }
}

void GraphPainter::PaintStack(size_t lane, Canvas& canvas) const {
  const Box box = LaneBox(lane);
  const float room = box.height() - (graph_.lanes.size() > 1 ? std::min(4.0F, box.height() / 5) : 0);
  canvas.HorizontalLine(box.left, box.right, box.bottom + canvas.hairline(), theme_.line);
  std::vector<float> heights(graph_.bins);
  for (size_t series = 0; series < graph_.series.size(); ++series) {
    const Color color = ColorOf(series, series == Graph::kChosen);
    for (size_t bin = 0; bin < graph_.bins; ++bin) {
      const float below = heights[bin];
      heights[bin] =
          std::min(room, below + room * static_cast<float>(ShareAt(lane, series, bin) / top_share_));
      // In whole pixels, rounded up, so that the least use still shows.
      const auto y = [&](float above) {
        return box.bottom - std::ceil(above / canvas.hairline()) * canvas.hairline();
      };
      if (y(heights[bin]) < y(below)) canvas.Add({BinBox(bin, y(heights[bin]), y(below)), color});
    }
  }
}

void GraphPainter::PaintPresence(size_t lane, Canvas& canvas) const {
  const Box box = LaneBox(lane);
  const float inset = std::floor(box.height() / 5);
  canvas.HorizontalLine(box.left, box.right, std::round(box.middle()), theme_.line);
  for (const size_t series : {size_t{1}, Graph::kChosen}) {
    const Color color = ColorOf(lane, series == Graph::kChosen);
    for (size_t bin = 0; bin < graph_.bins; ++bin) {
      if (graph_.Of(lane, series)[bin] <= 0) continue;
      Box bar = BinBox(bin, box.top + inset, box.bottom - inset);
      const auto is_empty = [&](size_t other) {
        return other >= graph_.bins || graph_.Of(lane, series)[other] <= 0;
      };
      if (bar.width() > 0 && is_empty(bin - 1) && is_empty(bin + 1))
        bar.right = std::max(bar.right, bar.left + 2);
      canvas.Add({bar, color});
    }
  }
}

std::pair<double, double> GraphPainter::ValueRange(size_t lane) const {
  std::pair<double, double> range(NAN, NAN);
  for (const double low : graph_.Of(lane, 0)) range.first = std::fmin(range.first, low);
  for (const double high : graph_.Of(lane, 1)) range.second = std::fmax(range.second, high);
  if (graph_.kind == GraphKind::kBars && !std::isnan(range.second)) range.first = 0;
  return range;
}

std::string GraphPainter::ValueText(double value) const {
  return graph_.amount().unit == tables::Unit::kDuration ? FormatDuration(std::llround(value))
                                                         : fmt::format("{:.5g}", value);
}

void GraphPainter::PaintBars(size_t lane, Canvas& canvas) const {
  const Box box = LaneBox(lane);
  const double highest = std::max(1.0, ValueRange(lane).second);
  const float room = box.height() - std::min(4.0F, box.height() / 5);
  canvas.HorizontalLine(box.left, box.right, box.bottom + canvas.hairline(), theme_.line);
  for (const size_t series : {1, 0}) {
    for (size_t bin = 0; bin < graph_.bins; ++bin) {
      const double value = graph_.Of(lane, series)[bin];
      if (std::isnan(value)) continue;
      const float top = box.bottom - std::max(2.0F, std::ceil(room * static_cast<float>(value / highest)));
      canvas.Add({BinBox(bin, top, box.bottom), series == 0 ? theme_.alert : kColors.front()});
    }
  }
}

void GraphPainter::PaintValues(size_t lane, Canvas& canvas) const {
  const Box box = LaneBox(lane);
  const std::pair<double, double> range = ValueRange(lane);
  const auto y = [&](double value) {
    const double span = range.second / 2 - range.first / 2;  // Halves, which cannot overflow.
    const double share = span > 0 ? (value / 2 - range.first / 2) / span : 0.5;
    return std::round(box.bottom - 4 - static_cast<float>(share) * (box.height() - 8));
  };
  canvas.HorizontalLine(box.left, box.right, box.bottom, theme_.line);
  for (const bool is_line : {false, true}) {
    for (size_t bin = 0; bin < graph_.bins; ++bin) {
      const double low = graph_.Of(lane, 0)[bin];
      if (std::isnan(low)) continue;
      if (is_line) {
        canvas.Add({BinBox(bin, y(graph_.Of(lane, 1)[bin]) - 1, y(low) + 1), colors_[lane]});
      } else {
        canvas.Add(
            {BinBox(bin, y(low), box.bottom - 1), timeline::Mix(theme_.background, colors_[lane], 0.16F)});
      }
    }
  }
}

void GraphPainter::PaintEntry(Box box, const std::string& label, Color color, Canvas& canvas) const {
  const float middle = std::round(box.middle());
  canvas.Add({{10, middle - 4, 19, middle + 5}, color});
  canvas.Label({25, middle}, box.right - 31, label, theme_.text);
}

void GraphPainter::PaintLabels(Canvas& canvas) const {
  const auto scale = [&](float y, const std::string& text) {
    canvas.Label({axis_.right + 6, y}, kScaleWidth - 8, text, theme_.faint_text, Font::kSmall);
  };
  for (size_t series = 1; series < graph_.series.size() && IsStacked(graph_.kind); ++series) {
    const Graph::Entry& entry = graph_.series[series];
    const auto is_drawn = [&](size_t lane) { return std::ranges::max(graph_.Of(lane, series)) > 0; };
    bool is_chosen = shows_chosen_;
    for (size_t lane = 0; lane < graph_.lanes.size() && is_chosen; ++lane) is_chosen = !is_drawn(lane);
    if (LegendBox(series).bottom <= height_)
      PaintEntry(LegendBox(series), entry.label, ColorOf(series, is_chosen), canvas);
  }
  for (size_t lane = 0; lane < graph_.lanes.size(); ++lane) {
    const Box box = LaneBox(lane);
    PaintLaneName(lane, canvas);
    if (graph_.kind == GraphKind::kStacked) {
      scale(box.top + 5, fmt::format("{:g}%", 100 * top_share_));
      scale(box.middle(), fmt::format("{:g}%", 50 * top_share_));
      scale(box.bottom - 5, "0%");
    }
    if (!IsOfValues(graph_.kind) || std::isnan(ValueRange(lane).first)) continue;
    scale(box.top + 7, ValueText(ValueRange(lane).second));
    if (graph_.kind == GraphKind::kValues) scale(box.bottom - 7, ValueText(ValueRange(lane).first));
  }
}

void GraphPainter::PaintLaneName(size_t lane, Canvas& canvas) const {
  constexpr float kNameHeight = 12;
  const Box box = LaneBox(lane);
  const std::string& label = graph_.lanes[lane].label;
  if (graph_.kind == GraphKind::kBars) {
    canvas.Label({10, std::round(box.middle())}, axis_.left - 16, label, theme_.text);
  } else if (!IsStacked(graph_.kind)) {
    const bool is_chosen = shows_chosen_ && std::ranges::max(graph_.Of(lane, 1)) <= 0;
    PaintEntry({0, box.top, axis_.left, box.bottom}, label, ColorOf(lane, is_chosen), canvas);
  } else if (graph_.kind == GraphKind::kStackedLanes) {
    const float every = kNameHeight * static_cast<float>(graph_.lanes.size()) / std::max(1.0F, height_);
    if (lane % static_cast<size_t>(std::ceil(every)) != 0) return;
    // A longer name than a CPU's has no room beside the legend, so it lies in its lane.
    if (lane_name_width_ == 0) {
      const float width = std::min(canvas.metrics().WidthOf(label, Font::kSmall) + 8, axis_.width());
      canvas.Add({{axis_.left, box.top + 2, axis_.left + width, box.top + 2 + kNameHeight},
                  timeline::WithAlpha(theme_.background, 0.8F)});
      canvas.Label({axis_.left + 4, box.top + 2 + kNameHeight / 2}, width, label, theme_.text, Font::kSmall);
      return;
    }
    canvas.Label({axis_.left - 6, box.middle()}, lane_name_width_ - 6, label, theme_.faint_text, Font::kSmall,
                 true);
  }
}

std::optional<size_t> GraphPainter::LaneAt(float y) const {
  for (size_t lane = 0; lane < graph_.lanes.size(); ++lane) {
    if (LaneBox(lane).top <= y && y < LaneBox(lane).bottom) return lane;
  }
  return std::nullopt;
}

std::optional<size_t> GraphPainter::BinAt(float x) const {
  if (x < edges_.front() || x >= edges_.back()) return std::nullopt;
  return std::ranges::upper_bound(edges_, x) - edges_.begin() - 1;
}

const Graph::Entry* GraphPainter::EntryAt(timeline::Point point) const {
  for (size_t series = 1; series < graph_.series.size() && IsStacked(graph_.kind); ++series) {
    if (LegendBox(series).Contains(point)) return &graph_.series[series];
  }
  const std::optional<size_t> lane = LaneAt(point.y);
  if (!lane) return nullptr;
  if (point.x < axis_.left) return graph_.kind == GraphKind::kStacked ? nullptr : &graph_.lanes[*lane];
  const std::optional<size_t> bin = BinAt(point.x);
  if (!bin) return nullptr;
  if (!IsStacked(graph_.kind)) {
    // A tick is too thin to hit exactly.
    for (size_t near = *bin - std::min<size_t>(*bin, 3); near < std::min(graph_.bins, *bin + 4); ++near) {
      const double first = graph_.Of(*lane, 0)[near];
      const double second = graph_.Of(*lane, 1)[near];
      if (IsOfValues(graph_.kind) ? !std::isnan(second) : first + second > 0) return &graph_.lanes[*lane];
    }
    return nullptr;
  }
  double share = (LaneBox(*lane).bottom - point.y) / LaneBox(*lane).height() * top_share_;
  for (size_t series = 0; series < graph_.series.size(); ++series) {
    share -= ShareAt(*lane, series, *bin);
    if (share <= 0) return series == Graph::kChosen ? nullptr : &graph_.series[series];
  }
  return nullptr;
}

}  // namespace stallscope::viewer::tabs
