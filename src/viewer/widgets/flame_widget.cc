#include "viewer/widgets/flame_widget.h"

#include <QMouseEvent>
#include <QPainter>
#include <QScrollBar>

#include "timeline/theme.h"
#include "viewer/widgets/time_input.h"

namespace stallscope::viewer {

FlameWidget::FlameWidget() {
  setAccessibleName("Flame graph");
  setFrameShape(QFrame::NoFrame);
  setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  viewport()->setMouseTracking(true);
  SetForm(true, true);
}

void FlameWidget::Show(std::shared_ptr<const stacks::Flame> flame,
                       std::shared_ptr<const std::vector<bool>> matches) {
  const std::vector<std::string> path = flame_ ? flame_->PathTo(options_.zoomed) : std::vector<std::string>();
  flame_ = flame && !flame->nodes.empty() ? std::move(flame) : nullptr;
  options_.matches = std::move(matches);
  ZoomTo(flame_ ? flame_->Follow(path) : 0);
  if (const auto* cause = flame_ && flame_->cause != 0 ? layout_.Find(flame_->cause) : nullptr)
    verticalScrollBar()->setValue(static_cast<int>(cause->box.bottom - options_.height * 0.7F));
}

void FlameWidget::SetDark(bool dark) {
  options_.dark = dark;
  viewport()->update();
}

void FlameWidget::SetForm(bool folds, bool has_caption) {
  options_.folds = folds;
  options_.has_caption = has_caption;
  setVerticalScrollBarPolicy(folds ? Qt::ScrollBarAlwaysOff : Qt::ScrollBarAlwaysOn);
  Arrange();
}

void FlameWidget::ZoomTo(uint32_t node) {
  options_.zoomed = node;
  options_.hovered.reset();
  Arrange();
}

void FlameWidget::Arrange() {
  options_.width = static_cast<float>(viewport()->width());
  options_.height = static_cast<float>(viewport()->height());
  layout_ = flame_ ? timeline::ArrangeFlame(*flame_, options_) : timeline::FlameLayout();
  verticalScrollBar()->setRange(0, std::max(0, static_cast<int>(layout_.height) - viewport()->height()));
  verticalScrollBar()->setPageStep(viewport()->height());
  verticalScrollBar()->setSingleStep(static_cast<int>(timeline::kFlameRowHeight));
  viewport()->update();
}

QRectF FlameWidget::PlaceOf(std::string_view label) const {
  QRectF widest;
  for (const timeline::FlameLayout::Bar& bar : layout_.bars) {
    if (bar.box.width() > widest.width() && flame_->CallAt(bar.node).Label() == label)
      widest = {bar.box.left, bar.box.top, bar.box.width(), bar.box.height()};
  }
  return widest.translated(0, -verticalScrollBar()->value());
}

std::optional<uint32_t> FlameWidget::NodeAt(QPointF point) const {
  if (point.y() < layout_.top) return std::nullopt;
  return layout_.NodeAt(PointOf(point + QPointF(0, verticalScrollBar()->value())));
}

void FlameWidget::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(viewport());
  painter.fillRect(viewport()->rect(), QColor(timeline::ThemeFor(options_.dark).background));
  if (!flame_) return;
  options_.scale = static_cast<float>(devicePixelRatioF());
  options_.scroll = static_cast<float>(verticalScrollBar()->value());
  const timeline::DrawList list = timeline::PaintFlame(*flame_, options_, layout_, rasterizer_.metrics());
  painter.drawImage(0, 0, rasterizer_.Paint(list, options_.scale));
}

void FlameWidget::resizeEvent(QResizeEvent* /*event*/) { Arrange(); }

void FlameWidget::mousePressEvent(QMouseEvent* event) {
  if (const std::optional<uint32_t> node = NodeAt(event->position());
      node && event->button() == Qt::LeftButton)
    ZoomTo(node == options_.zoomed ? 0 : *node);
}

void FlameWidget::mouseMoveEvent(QMouseEvent* event) {
  const std::optional<uint32_t> node = NodeAt(event->position());
  if (std::exchange(options_.hovered, node) != node) viewport()->update();
  viewport()->setCursor(node ? Qt::PointingHandCursor : Qt::ArrowCursor);
}

bool FlameWidget::ApplyZoomKey(const QKeyEvent& event) {
  if (options_.zoomed == 0 || (event.key() != Qt::Key_Escape && event.key() != Qt::Key_Backspace))
    return false;
  ZoomTo(event.key() == Qt::Key_Escape ? 0 : flame_->nodes[options_.zoomed].parent);
  return true;
}

void FlameWidget::keyPressEvent(QKeyEvent* event) {
  if (!ApplyZoomKey(*event)) QAbstractScrollArea::keyPressEvent(event);
}

bool FlameWidget::viewportEvent(QEvent* event) {
  if (event->type() == QEvent::Leave && std::exchange(options_.hovered, std::nullopt)) viewport()->update();
  if (event->type() != QEvent::ToolTip) return QAbstractScrollArea::viewportEvent(event);
  const auto& help = *static_cast<QHelpEvent*>(event);
  const std::optional<uint32_t> node = NodeAt(help.pos());
  ShowTooltip(node ? timeline::TooltipOf(*flame_, *node, layout_) : timeline::Tooltip(), options_.dark, help,
              *viewport());
  return true;
}

}  // namespace stallscope::viewer
