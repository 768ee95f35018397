// Time by call stack, over the selection or else the range in view; and what grew in a late frame.
#pragma once

#include <QLabel>
#include <QStackedWidget>
#include <QTabBar>
#include <optional>

#include "viewer/stacks/callers_pane.h"
#include "viewer/stacks/flame_graph.h"
#include "viewer/stacks/sample_plot.h"
#include "viewer/stacks/stack_controls.h"
#include "viewer/stacks/symbols_dialog.h"

namespace stallscope::viewer {

class StacksTab : public QWidget {
 public:
  explicit StacksTab(Workspace& workspace);

  void ShowSymbols();
  // Asks for a file, and writes what the tab's choices select.
  void ExportFolded();

 protected:
  void showEvent(QShowEvent* event) override;

 private:
  enum Page : uint8_t { kFlame, kTopDown, kBottomUp, kCallers, kGrown };
  struct Request;
  struct Answer;

  void OnChanged(unsigned topics);
  void Refresh();
  void OfferGrowth(const timeline::View& view);
  void RefreshGrowth(const timeline::View& view);
  static std::shared_ptr<Answer> Compute(const Request& request, const BackgroundJob::Handle& job);
  void Show(const Request& request, const Answer& answer);
  void ShowMessage(const QString& text);
  void ShowCancelled();
  TreePane* table() const;  // Null for the flame graph.

  Workspace& workspace_;
  SymbolSearch symbols_;
  SymbolsDialog* dialog_ = nullptr;
  StackControls* controls_ = new StackControls;
  QWidget* ruler_;
  SamplePlot* plot_;
  QTabBar* views_ = new QTabBar;
  QLabel* summary_ = new QLabel;
  QStackedWidget* pages_ = new QStackedWidget;
  FlameGraph* flame_;
  TreePane* top_down_;
  TreePane* bottom_up_;
  CallersPane* callers_;
  QLabel* message_ = new QLabel;
  bool is_stale_ = true;
  std::optional<stacks::StackQuery> asked_;
  std::string found_;  // The search that the tables last went to.
  std::optional<std::pair<std::vector<ProcessId>, std::vector<ThreadId>>> plotted_;
  std::shared_ptr<const timeline::PathArea> late_;  // The path of the late frame that is shown.
  std::shared_ptr<const stacks::Flame> grown_;      // Its flame, once that is made.
  BackgroundJob job_;
  BackgroundJob exporting_;
};

}  // namespace stallscope::viewer
