#include "viewer/tabs/graph_plot.h"

#include <fmt/core.h>

#include <cmath>

#include "base/text.h"
#include "timeline/time_text.h"

namespace stallscope::viewer::tabs {

using tables::Graph;
using tables::GraphKind;

GraphPlot::GraphPlot(Session& session)
    : TimePlot(session.workspace, kLegendWidth, kScaleWidth), session_(session) {
  setObjectName("graph");
  setMinimumHeight(44);
  session.marks.ShowIn(this, false);
}

void GraphPlot::SetQuery(const tables::TableQuery& query, GraphKind kind) {
  query_ = query;
  kind_ = kind;
  asked_.reset();
  if (!query.table->why_empty.empty()) graph_.reset();
  update();
}

void GraphPlot::AskIfStale(const timeline::View& view, const timeline::Axis& axis) {
  // By GraphKind. Wider bins keep a stack from flickering like noise.
  constexpr float kBinWidths[] = {1, 3, 1, 1, 1};
  constexpr float kLeastLaneHeights[] = {kLegendRow, 1, 3, 2 * kLegendRow, 1.5F * kLegendRow};
  const auto kind = static_cast<size_t>(kind_);
  tables::GraphRequest request{
      kind_, static_cast<size_t>(std::max(1.0F, axis.width() / kBinWidths[kind])),
      static_cast<size_t>(
          std::clamp(static_cast<float>(height() - 8) / kLeastLaneHeights[kind], 1.0F, 128.0F))};
  if (view.highlight)
    std::tie(request.processes, request.threads) =
        std::tie(view.highlight->processes, view.highlight->threads);
  request.targets = session_.catalog.targets();
  if (asked_ == request && query_.range == axis.range) return;
  asked_ = request;
  query_.range = axis.range;
  is_cancelled_ = false;
  const auto work = [this, query = query_, request](const BackgroundJob::Handle& job) {
    job.Post([this, graph = tables::BuildGraph(query, request, WatcherOf(job))] {
      graph_ = graph;
      colors_ = session_.colors.Assign(*graph);
      update();
    });
  };
  workspace().Run(job_, "Drawing a graph", work, this, [this] {
    is_cancelled_ = true;
    graph_.reset();
    update();
  });
}

GraphPainter GraphPlot::MakePainter() const {
  return {*graph_, colors_, axis(), static_cast<float>(height()), workspace().view()->options.dark};
}

// Where events are missing, a low line is no proof of an idle machine.
void GraphPlot::PaintUnrecorded(const timeline::View& view, const timeline::Axis& axis,
                                timeline::Canvas& canvas) const {
  const Scheduling& scheduling = view.trace().scheduling;
  const auto hatch = [&](TimeRange range) {
    const float left = std::max(axis.left, axis.XOf(range.start));
    const float right = std::clamp(axis.XOf(range.end), left + 1, axis.right + 1);
    canvas.Add({{left, 0, right, canvas.clip().bottom},
                timeline::ThemeFor(view.options.dark).line,
                timeline::Fill::kDiagonal});
    return axis.TimeAt(right);
  };
  if (scheduling.rings_whole_from > axis.range.start) hatch({axis.range.start, scheduling.rings_whole_from});
  for (auto gap = FirstEndingAfter(scheduling.gaps, axis.range.start);
       gap != scheduling.gaps.end() && gap->start < axis.range.end;)
    gap = std::max(gap + 1, FirstEndingAfter(scheduling.gaps, hatch(*gap)));
}

void GraphPlot::Paint(const timeline::View& view, const timeline::Axis& axis, timeline::Canvas& canvas) {
  if (!query_.table) return;
  AskIfStale(view, axis);
  const timeline::Theme& theme = timeline::ThemeFor(view.options.dark);
  const float bottom = canvas.clip().bottom;
  canvas.Add({{0, 0, axis.left, bottom}, timeline::Mix(theme.background, theme.panel, 0.5F)});
  canvas.VerticalLine(axis.left - 0.5F, 0, bottom, theme.line);
  PaintUnrecorded(view, axis, canvas);
  if (graph_ && !graph_->lanes.empty()) {
    const GraphPainter painter = MakePainter();
    painter.PaintData(canvas);
    painter.PaintLabels(canvas);
  } else {
    const char* message = is_cancelled_ ? "Cancelled. Click here to try again." : "Reading the trace…";
    if (graph_)
      message = query_.conditions.empty() ? "Nothing in view. Ctrl+H shows the whole trace."
                                          : "Nothing in view passes the filter.";
    if (!query_.table->why_empty.empty()) message = query_.table->why_empty.c_str();
    canvas.Label({axis.left + 12, bottom / 2}, axis.width(), message, theme.faint_text);
  }
  session_.marks.PaintLines(axis, theme, canvas);
}

timeline::Tooltip GraphPlot::TooltipAt(timeline::Point point) const {
  if (!graph_) return {};
  const GraphPainter painter = MakePainter();
  const std::optional<size_t> lane = painter.LaneAt(point.y);
  const std::optional<size_t> bin = painter.BinAt(point.x);
  timeline::Tooltip tooltip;
  if (const Graph::Entry* entry = painter.EntryAt(point);
      entry != nullptr && !(bin && IsStacked(graph_->kind))) {
    uint64_t rows = 0;
    for (const uint32_t node : entry->nodes) rows += graph_->pivot->nodes()[node].rows;
    tooltip = {entry->label, {{"Rows in view", FormatCount(rows)}}};
  }
  if (!lane || !bin) return tooltip;
  if (IsStacked(graph_->kind)) {
    const char* whole = graph_->amount().capacity > 1 ? "Share of all CPUs" : "Share of the time";
    tooltip.title = graph_->kind == GraphKind::kStacked ? whole : graph_->lanes[*lane].label;
    for (size_t series = 0; series < graph_->series.size(); ++series) {
      if (const double share = painter.ShareAt(*lane, series, *bin); share > 0)
        tooltip.rows.emplace_back(graph_->series[series].label, fmt::format("{:.2f}%", 100 * share));
    }
  } else if (IsOfValues(graph_->kind) && !std::isnan(graph_->Of(*lane, 1)[*bin])) {
    const auto text = [&](size_t series) {
      const double value = graph_->Of(*lane, series)[*bin];
      return graph_->amount().unit == tables::Unit::kReal ? fmt::format("{}", value)
                                                          : painter.ValueText(value);
    };
    const bool is_range = graph_->kind == GraphKind::kValues && text(0) != text(1);
    tooltip.rows.emplace_back(graph_->amount().title, is_range ? text(0) + " to " + text(1) : text(1));
  }
  tooltip.rows.emplace_back("Time", timeline::TimeInView(*workspace().view(), axis().TimeAt(point.x)));
  return tooltip;
}

void GraphPlot::Click(timeline::Point point) {
  if (is_cancelled_) return SetQuery(query_, kind_);
  if (graph_) on_clicked(*graph_, MakePainter().EntryAt(point));
}

void GraphPlot::FillMenu(QMenu& menu, timeline::Point point) {
  const Time ts = axis().TimeAt(point.x);
  const std::optional<TimeRange> span = workspace().view()->SelectedSpan();
  menu.addAction("Mark This Time", this, [this, ts] { session_.marks.Add({ts, ts}); });
  menu.addAction("Mark the Selection", this, [this, span] { session_.marks.Add(span.value_or(TimeRange())); })
      ->setEnabled(span.has_value());
}

}  // namespace stallscope::viewer::tabs
