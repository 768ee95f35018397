// A picture along the shared time range. It zooms, pans and selects as the timeline does, and shows the
// selection; a subclass says what lies under that.
#pragma once

#include <QMenu>

#include "timeline/axis.h"
#include "timeline/tooltip.h"
#include "viewer/workspace/workspace.h"

namespace stallscope::viewer {

class TimePlot : public QWidget {
 public:
  // The margins are the room on each side of the times, for labels.
  TimePlot(Workspace& workspace, float left_margin, float right_margin);

  // Only while a trace is open.
  timeline::Axis axis() const;

 protected:
  // None of these is called while no trace is open. The canvas is already filled with the background.
  virtual void Paint(const timeline::View& view, const timeline::Axis& axis, timeline::Canvas& canvas) = 0;
  virtual timeline::Tooltip TooltipAt(timeline::Point /*point*/) const { return {}; }
  // The selected range has been cleared.
  virtual void Click(timeline::Point /*point*/) {}
  // The menu already has the commands for zooming.
  virtual void FillMenu(QMenu& /*menu*/, timeline::Point /*point*/) {}
  // Their signs stand above it.
  virtual float TopOfEventLines() const { return 0; }

  void paintEvent(QPaintEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;
  void wheelEvent(QWheelEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;
  bool event(QEvent* event) override;

  Workspace& workspace() const { return workspace_; }

 private:
  struct Drag {
    Qt::MouseButton button;
    timeline::Point from;
    Time anchor;
    bool moved = false;
  };
  void ShowMenu(timeline::Point point, QPoint global);

  Workspace& workspace_;
  float left_margin_;
  float right_margin_;
  Rasterizer rasterizer_;
  std::optional<Drag> drag_;
};

// The ruler, to stand above plots with the same margins.
class Ruler : public TimePlot {
 public:
  Ruler(Workspace& workspace, float left_margin, float right_margin);

 protected:
  void Paint(const timeline::View& view, const timeline::Axis& axis, timeline::Canvas& canvas) override {
    timeline::PaintRuler(view, axis, canvas);
  }
  float TopOfEventLines() const override { return static_cast<float>(height()); }
};

}  // namespace stallscope::viewer
