// A query's graph along the shared time range. It asks for its data only when it is painted, and until that
// comes shows what it has.
#pragma once

#include "viewer/tabs/session.h"

namespace stallscope::viewer::tabs {

class GraphPlot : public TimePlot {
 public:
  explicit GraphPlot(Session& session);

  // The query's range is replaced by the view's.
  void SetQuery(const tables::TableQuery& query, tables::GraphKind kind);
  // Null until the first has come.
  const std::shared_ptr<const tables::Graph>& graph() const { return graph_; }

  // With a null entry, the click was on nothing.
  std::function<void(const tables::Graph&, const tables::Graph::Entry*)> on_clicked;

 protected:
  void Paint(const timeline::View& view, const timeline::Axis& axis, timeline::Canvas& canvas) override;
  timeline::Tooltip TooltipAt(timeline::Point point) const override;
  void Click(timeline::Point point) override;
  void FillMenu(QMenu& menu, timeline::Point point) override;

 private:
  void AskIfStale(const timeline::View& view, const timeline::Axis& axis);
  void PaintUnrecorded(const timeline::View& view, const timeline::Axis& axis,
                       timeline::Canvas& canvas) const;
  GraphPainter MakePainter() const;

  Session& session_;
  tables::TableQuery query_;
  tables::GraphKind kind_ = tables::GraphKind::kLanes;
  std::optional<tables::GraphRequest> asked_;
  bool is_cancelled_ = false;
  std::shared_ptr<const tables::Graph> graph_;
  std::vector<timeline::Color> colors_;
  BackgroundJob job_;
};

}  // namespace stallscope::viewer::tabs
