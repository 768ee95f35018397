// The user's own SQL over the trace. Rows with a `ts` are highlighted when they are selected.
#pragma once

#include <QLabel>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QSplitter>
#include <QTextBrowser>

#include "viewer/tabs/lines_view.h"
#include "viewer/workspace/workspace.h"

namespace stallscope::viewer::tabs {

class SqlPane : public QSplitter {
 public:
  explicit SqlPane(Workspace& workspace);

 private:
  struct Answer;

  QWidget* MakeEditor();
  void Reset();
  void Run();
  void Finish(const QString& message, bool is_error);
  void ShowAnswer(Answer& answer);
  void Export();
  void HighlightSelection();
  void ShowMenu(QPoint point);

  Workspace& workspace_;
  QPlainTextEdit* editor_ = new QPlainTextEdit;
  QPushButton* run_ = new QPushButton("Run");
  QPushButton* cancel_ = new QPushButton("Cancel");
  QPushButton* export_ = new QPushButton("Export…");
  QLabel* status_ = new QLabel;
  LinesView* rows_ = new LinesView;
  QTextBrowser* tables_ = new QTextBrowser;
  std::string answered_;                         // The statements whose rows are shown.
  std::vector<std::optional<TimeRange>> spans_;  // Beside the rows.
  BackgroundJob running_;
  BackgroundJob exporting_;
};

}  // namespace stallscope::viewer::tabs
