// Shows a timeline::View, between its overview and its footer, and passes the mouse and the keys for moving
// on to it.
#pragma once

#include <QAbstractScrollArea>
#include <functional>
#include <optional>

#include "timeline/view.h"
#include "viewer/widgets/rasterizer.h"

class QMenu;

namespace stallscope::viewer {

class TimelineWidget : public QAbstractScrollArea {
 public:
  TimelineWidget();

  // Null while no trace is open.
  timeline::View* view() { return view_ ? &*view_ : nullptr; }
  void SetView(std::optional<timeline::View> view);

  // Changes the view, if there is one, and shows the result.
  void Change(const std::function<void(timeline::View&)>& change);

  std::function<void()> on_changed;
  std::function<void(const PathTarget&)> on_path_wanted;
  std::function<void(size_t)> on_frame_wanted;
  std::function<void(size_t)> on_stall_wanted;  // Into the frames of the opening's stalls.
  bool tracks_mouse = false;

 protected:
  void paintEvent(QPaintEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;
  void wheelEvent(QWheelEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;
  bool viewportEvent(QEvent* event) override;
  void scrollContentsBy(int dx, int dy) override;

 private:
  struct Drag {
    Qt::MouseButton button;
    timeline::Point from;
    Time anchor;
    float scroll;
    bool moved = false;
  };

  using AddCommand = std::function<void(const QString&, const std::function<void(timeline::View&)>&)>;

  void FitView();
  void SyncScrollBar();
  void Click(timeline::Point point);
  void ShowMenu(timeline::Point point, QPoint global);
  void FillMenu(const timeline::Hit& hit, QMenu& menu, const AddCommand& add);

  std::optional<timeline::View> view_;
  QWidget* overview_;
  QWidget* footer_;
  Rasterizer rasterizer_;
  std::optional<Drag> drag_;
  bool syncing_ = false;
};

}  // namespace stallscope::viewer
