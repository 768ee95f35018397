// Shows a flame graph, with tooltips. A click zooms to a bar, and Esc or a click on that bar goes back.
#pragma once

#include <QAbstractScrollArea>
#include <memory>

#include "timeline/flame_picture.h"
#include "viewer/widgets/rasterizer.h"

namespace stallscope::viewer {

class FlameWidget : public QAbstractScrollArea {
 public:
  FlameWidget();

  // Null shows nothing. It stays zoomed to the same stack, as far as the new flame has it.
  void Show(std::shared_ptr<const stacks::Flame> flame,
            std::shared_ptr<const std::vector<bool>> matches = {});
  const stacks::Flame* flame() const { return flame_.get(); }
  void SetDark(bool dark);
  // At first it folds to its height and has a caption. Otherwise it scrolls.
  void SetForm(bool folds, bool has_caption);

  // In the viewport: the widest bar with this label. Null if none is drawn.
  QRectF PlaceOf(std::string_view label) const;
  QSize sizeHint() const override { return {700, 170}; }

 protected:
  std::optional<uint32_t> NodeAt(QPointF point) const;
  // False for any other key.
  bool ApplyZoomKey(const QKeyEvent& event);

  void paintEvent(QPaintEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;
  bool viewportEvent(QEvent* event) override;

 private:
  void ZoomTo(uint32_t node);
  void Arrange();

  std::shared_ptr<const stacks::Flame> flame_;
  timeline::FlameOptions options_;
  timeline::FlameLayout layout_;
  Rasterizer rasterizer_;
};

}  // namespace stallscope::viewer
