// The toolbar's search: it finds a name in the background, and steps the timeline through its matches.
#pragma once

#include <QLabel>
#include <QLineEdit>

#include "timeline/search.h"
#include "viewer/workspace/workspace.h"

namespace stallscope::viewer {

class SearchField : public QLineEdit {
 public:
  explicit SearchField(Workspace& workspace);

  QSize sizeHint() const override { return {240, QLineEdit::sizeHint().height()}; }

 protected:
  void keyPressEvent(QKeyEvent* event) override;

 private:
  void Step(bool forward);
  void ShowMatch(size_t number);
  void Forget();
  void SetCount(const QString& text);

  Workspace& workspace_;
  QLabel* count_ = new QLabel;
  std::shared_ptr<const timeline::Matches> matches_;  // Null until the text has been looked for.
  size_t shown_ = 0;
  BackgroundJob job_;
};

}  // namespace stallscope::viewer
