// The user's own marks: named times or ranges, saved beside the trace.
#pragma once

#include <QMenu>

#include "viewer/workspace/time_plot.h"

namespace stallscope::viewer::tabs {

class Marks : public QObject {
 public:
  struct Mark {
    TimeRange range;  // An instant has no length.
    QString name;
  };

  // Adds its commands to the View menu.
  Marks(Workspace& workspace, QObject* parent);

  const std::vector<Mark>& all() const { return marks_; }
  void Add(TimeRange range);
  void AskForName(size_t index);
  void Remove(size_t index);
  void GoTo(size_t index);
  // It is repainted when they change, and with `only_with_marks` hidden while there are none.
  void ShowIn(QWidget* widget, bool only_with_marks);

  void PaintLines(const timeline::Axis& axis, const timeline::Theme& theme, timeline::Canvas& canvas) const;

 private:
  void Load();
  void Save();
  void Refresh();

  Workspace& workspace_;
  std::vector<Mark> marks_;  // By start.
  std::vector<std::pair<QPointer<QWidget>, bool>> widgets_;
};

// The marks' names, to stand under a ruler.
class MarkStrip : public TimePlot {
 public:
  MarkStrip(Workspace& workspace, Marks& marks, float left_margin, float right_margin);

 protected:
  void Paint(const timeline::View& view, const timeline::Axis& axis, timeline::Canvas& canvas) override;
  timeline::Tooltip TooltipAt(timeline::Point point) const override;
  void Click(timeline::Point point) override;
  void FillMenu(QMenu& menu, timeline::Point point) override;

 private:
  std::optional<size_t> MarkAt(timeline::Point point) const;

  Marks& marks_;
  std::vector<std::pair<timeline::Box, size_t>> drawn_;
};

}  // namespace stallscope::viewer::tabs
