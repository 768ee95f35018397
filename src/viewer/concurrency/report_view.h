// A report as a table or a tree. It is worked out in the background, and only while it is in sight.
#pragma once

#include <QLabel>
#include <QStackedWidget>
#include <QTreeView>
#include <functional>
#include <vector>

#include "report/concurrency_tables.h"
#include "viewer/workspace/workspace.h"

namespace stallscope::concurrency {

class ReportView : public QStackedWidget {
 public:
  using Source = std::function<Report(const KeepGoing&)>;
  // Colours side by side, each with its share, drawn before a row's first cell.
  using Bar = std::vector<std::pair<timeline::Color, double>>;

  // The tree has the object name `name`, and the text of an empty report has that with "_empty".
  ReportView(viewer::Workspace& workspace, const QString& name, int bar_width = 0);

  // The old rows stay until the new are ready. Rows that were selected stay so, if they are still there.
  void Show(Source source);
  void Clear();

  QTreeView& tree() const { return *tree_; }
  std::vector<const Report::Row*> Selected() const;

  std::function<Bar(const Report::Row&)> bar_of;
  std::function<void()> on_selection;

 protected:
  void showEvent(QShowEvent* event) override;
  bool eventFilter(QObject* watched, QEvent* event) override;

 private:
  class Model;

  void Start();
  void Fill(Report report);
  void Say(const QString& text);
  void Copy(bool all) const;

  viewer::Workspace& workspace_;
  QTreeView* tree_ = new QTreeView;
  QLabel* empty_ = new QLabel;
  Model* model_;
  Source pending_;
  bool filling_ = false;
  viewer::BackgroundJob job_;
};

}  // namespace stallscope::concurrency
