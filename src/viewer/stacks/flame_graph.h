// A top-down tree as rows of frames, each as wide as its time, with the callers above. Frames narrower than a
// pixel are never visited.
#pragma once

#include <QAbstractScrollArea>
#include <optional>
#include <vector>

#include "viewer/stacks/stack_pane.h"
#include "viewer/workspace/workspace.h"

namespace stallscope::viewer {

class FlameGraph : public QAbstractScrollArea {
 public:
  FlameGraph(Workspace& workspace, CallersWanted show_callers);

  // Stays zoomed to the same stack, as far as the new tree has it.
  void Show(ShownStacks shown);
  // In the viewport: the widest frame with this label. Null if none is drawn.
  QRectF PlaceOf(std::string_view label) const;

 protected:
  void paintEvent(QPaintEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void contextMenuEvent(QContextMenuEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;
  bool viewportEvent(QEvent* event) override;

 private:
  struct Frame {
    uint32_t row;
    double left;
    double right;
  };

  void Arrange();
  void ZoomTo(uint32_t row);
  QRectF BoxOf(const Frame& frame) const;
  std::optional<uint32_t> RowAt(QPointF point) const;
  timeline::Color ColorOf(uint32_t row, const timeline::Theme& theme) const;
  int row_height() const { return fontMetrics().height() + 5; }

  Workspace& workspace_;
  CallersWanted show_callers_;
  ShownStacks shown_;
  uint32_t zoomed_ = 0;
  std::optional<uint32_t> hovered_;
  std::vector<std::vector<Frame>> levels_;  // By depth, from left to right.
};

}  // namespace stallscope::viewer
