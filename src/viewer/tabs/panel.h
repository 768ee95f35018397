// One graph over its table. What is selected in either is highlighted everywhere.
#pragma once

#include <QLabel>
#include <QLineEdit>
#include <QSplitter>
#include <QToolButton>

#include "viewer/tabs/graph_plot.h"
#include "viewer/tabs/panel_state.h"
#include "viewer/tabs/table_pane.h"

namespace stallscope::viewer::tabs {

class Panel : public QWidget {
 public:
  Panel(Session& session, PanelState state);

  const PanelState& state() const { return state_; }
  // The trace has no data for it.
  bool is_empty() const { return is_empty_; }
  QString title() const { return title_->text(); }
  int WantedHeight() const;
  GraphPlot& graph() const { return *graph_; }
  TablePane& table() const { return *table_; }

  std::function<void()> on_reshaped;
  std::function<void()> on_closed;
  std::function<void(QMenu&)> add_window_commands;

 private:
  QWidget* MakeHeader();
  QToolButton* MakeToggle(const QString& text, bool& shown);
  void FillMenu(QMenu& menu);
  void TakeTable();
  void ShowParts();
  int GraphHeight() const;
  // False, with the reason shown, if the table cannot be arranged so.
  bool Arrange(const tables::Arrangement& arrangement);
  void Change(const tables::Arrangement& arrangement);
  void Highlight(const std::shared_ptr<const tables::Pivot>& pivot, const std::vector<uint32_t>& nodes,
                 const std::vector<tables::RowRef>& rows);
  void HighlightSelectedLines();
  void HighlightEntry(const tables::Graph& graph, const tables::Graph::Entry* entry);

  Session& session_;
  PanelState state_;
  bool is_empty_ = true;
  QLabel* title_ = new QLabel;
  QLabel* why_empty_ = new QLabel;
  std::vector<QWidget*> controls_;  // Those that need data.
  QLabel* grouping_ = new QLabel;
  QLineEdit* filter_ = new QLineEdit;
  QLabel* trouble_ = new QLabel;
  QSplitter* parts_ = new QSplitter(Qt::Vertical);
  GraphPlot* graph_;
  TablePane* table_;
  std::shared_ptr<const timeline::Highlight> seen_;  // The view's, as last set or heard of.
  BackgroundJob highlighting_;
};

}  // namespace stallscope::viewer::tabs
