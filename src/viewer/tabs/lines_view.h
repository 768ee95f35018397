// Shows the lines of a table. Columns left of the gold bar hold the groups, which open and close.
#pragma once

#include <QTreeView>
#include <functional>

#include "tables/outline.h"

namespace stallscope::viewer::tabs {

class LinesView : public QTreeView {
 public:
  struct Heading {
    QString title;
    bool is_number = false;
    int width = 0;           // 0: as wide as its first cells need.
    std::string about = {};  // Its tooltip.
    bool operator==(const Heading&) const = default;
  };

  LinesView();

  // The lines that were selected stay so.
  void Show(std::vector<Heading> headings, size_t groups, std::vector<tables::Line> lines);
  // Under the lines, if there is room; for a table without any.
  void SetMessage(const QString& message);
  const std::vector<tables::Line>& lines() const;
  std::vector<const tables::Line*> SelectedLines() const;
  // Without a call of on_selected.
  void Select(const std::vector<tables::LineId>& ids);
  // With their titles, parted by tabs.
  void CopySelection() const;

  std::function<void()> on_selected;
  std::function<void(const tables::Line&)> on_toggled;  // A group, or the line that stands for more.
  std::function<void()> on_painted;
  std::function<void()> on_escape;

 protected:
  void paintEvent(QPaintEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseDoubleClickEvent(QMouseEvent* event) override;
  void selectionChanged(const QItemSelection& selected, const QItemSelection& deselected) override;

 private:
  class Model;
  class Delegate;

  void FitColumns();
  bool ToggleAt(QPoint point, bool anywhere);

  Model* model_;
  size_t groups_ = 0;
  QString message_;
  bool is_quiet_ = false;
};

}  // namespace stallscope::viewer::tabs
