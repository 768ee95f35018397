// What the three views of the Concurrency tab have in common.
#pragma once

#include <QLabel>
#include <QScrollBar>
#include <memory>

#include "timeline/concurrency/channels.h"
#include "viewer/workspace/time_plot.h"

namespace stallscope::concurrency {

inline constexpr float kLabelMargin = 210;

class Page : public QWidget {
 public:
  // Null while there is nothing to show. `is_rebuilt`: the same process again, with more of its stacks named.
  virtual void SetChannels(std::shared_ptr<const Channels> channels, bool is_rebuilt) = 0;
};

Page* MakeUtilizationPage(viewer::Workspace& workspace);
Page* MakeThreadsPage(viewer::Workspace& workspace);
Page* MakeCoresPage(viewer::Workspace& workspace);

// Lanes that scroll one at a time.
class ScrollingPlot : public viewer::TimePlot {
 public:
  explicit ScrollingPlot(viewer::Workspace& workspace);

  // A new widget that holds this one under a ruler and beside its scroll bar.
  QWidget* Framed();

 protected:
  virtual size_t MostScroll() const = 0;
  size_t scroll() const { return bar_->value(); }
  void ScrollTo(size_t position) { bar_->setValue(static_cast<int>(position)); }
  // After the lanes have changed.
  void Refit();

  void resizeEvent(QResizeEvent* event) override;
  void wheelEvent(QWheelEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;

 private:
  QScrollBar* bar_ = new QScrollBar(Qt::Vertical, this);
  int wheel_angle_ = 0;  // Too little, so far, for a whole lane.
};

// A box of plain text in the middle of a plot, that says why it is empty.
class PlotNote : public QLabel {
 public:
  PlotNote(QWidget& plot, const char* name);

  void Say(const std::string& text);  // Empty: nothing.

 protected:
  bool eventFilter(QObject* watched, QEvent* event) override;

 private:
  void Place();
};

// What the tables cover: the selected range, or else the view.
TimeRange ReportedRange(const timeline::View& view);
// Text from a trace, for a widget that shows plain text.
QString PlainText(std::string_view text);

}  // namespace stallscope::concurrency
