#include "viewer/workspace/time_plot.h"

#include <QMouseEvent>
#include <QPainter>

#include <cmath>

#include "timeline/event_lines.h"
#include "viewer/widgets/time_input.h"

namespace stallscope::viewer {

using timeline::View;

TimePlot::TimePlot(Workspace& workspace, float left_margin, float right_margin)
    : workspace_(workspace), left_margin_(left_margin), right_margin_(right_margin) {
  setAttribute(Qt::WA_OpaquePaintEvent);
  setFocusPolicy(Qt::ClickFocus);
  setContextMenuPolicy(Qt::PreventContextMenu);  // The right button also drags, so the menu opens on release.
  workspace.Listen(this, Workspace::kRange | Workspace::kSelection | Workspace::kTheme | Workspace::kSymbols,
                   [this](unsigned) { update(); });
}

timeline::Axis TimePlot::axis() const {
  return {workspace_.view()->range(), left_margin_,
          std::max(left_margin_ + 1, static_cast<float>(width()) - right_margin_)};
}

void TimePlot::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  const View* view = workspace_.view();
  if (view == nullptr) return painter.fillRect(rect(), palette().base());
  const auto scale = static_cast<float>(devicePixelRatioF());
  const timeline::Box whole{0, 0, static_cast<float>(width()), static_cast<float>(height())};
  timeline::DrawList list{whole.right, whole.bottom, {{whole}, {whole}}};
  timeline::Canvas below(list.layers[0], rasterizer_.metrics(), scale);
  below.Add({whole, timeline::ThemeFor(view->options.dark).background});
  Paint(*view, axis(), below);
  timeline::Canvas above(list.layers[1], rasterizer_.metrics(), scale);
  timeline::PaintSelection(*view, axis(), above);
  const float lines_top = TopOfEventLines();
  for (const auto& lines : view->event_lines)
    timeline::PaintEventLines(*lines, axis(), lines_top, timeline::ThemeFor(view->options.dark), above);
  painter.drawImage(0, 0, rasterizer_.Paint(list, scale));
}

void TimePlot::keyPressEvent(QKeyEvent* event) {
  event->ignore();
  workspace_.Change([&](View& view) { event->setAccepted(ApplyTimeKey(*event, view)); });
}

void TimePlot::wheelEvent(QWheelEvent* event) {
  const timeline::Point point = PointOf(event->position());
  // Whatever holds the plot scrolls instead.
  if (workspace_.view() == nullptr || event->modifiers().testFlag(Qt::ShiftModifier) ||
      point.x < axis().left || point.x > axis().right)
    return event->ignore();
  workspace_.Change([&](View& view) { ApplyTimeWheel(*event, axis().TimeAt(point.x), view); });
}

void TimePlot::mousePressEvent(QMouseEvent* event) {
  const timeline::Point point = PointOf(event->position());
  if (workspace_.view() != nullptr && !drag_) drag_ = Drag{event->button(), point, axis().TimeAt(point.x)};
}

void TimePlot::mouseMoveEvent(QMouseEvent* event) {
  const timeline::Point point = PointOf(event->position());
  if (drag_ && !event->buttons().testFlag(drag_->button)) drag_.reset();
  if (drag_ && std::hypot(point.x - drag_->from.x, point.y - drag_->from.y) >= 4) drag_->moved = true;
  if (!drag_ || !drag_->moved) return;
  workspace_.Change([&](View& view) {
    const Time ts = axis().TimeAt(point.x);
    if (drag_->button == Qt::LeftButton) return view.SelectBetween(drag_->anchor, ts);
    setCursor(Qt::ClosedHandCursor);
    view.CenterOn(view.range().start + view.range().length() / 2 + (drag_->anchor - ts));
  });
}

void TimePlot::mouseReleaseEvent(QMouseEvent* event) {
  if (!drag_ || drag_->button != event->button()) return;
  const Drag drag = *std::exchange(drag_, std::nullopt);
  unsetCursor();
  if (drag.moved || workspace_.view() == nullptr) return;
  if (drag.button == Qt::RightButton) ShowMenu(drag.from, event->globalPosition().toPoint());
  if (drag.button != Qt::LeftButton) return;
  workspace_.Change([](View& view) { view.selected_range.reset(); });
  Click(drag.from);
}

void TimePlot::ShowMenu(timeline::Point point, QPoint global) {
  auto* menu = new QMenu(this);
  menu->setAttribute(Qt::WA_DeleteOnClose);
  workspace_.Listen(menu, Workspace::kTrace, [menu](unsigned) { menu->close(); });
  menu->addAction("Zoom", this, [this] { workspace_.Change(&View::ShowSelection); })
      ->setEnabled(workspace_.view()->SelectedSpan().has_value());
  menu->addAction("Zoom Out to the Whole Trace", this, [this] { workspace_.Change(&View::ShowAll); });
  menu->addSeparator();
  FillMenu(*menu, point);
  menu->popup(global);
}

bool TimePlot::event(QEvent* event) {
  if (event->type() != QEvent::ToolTip || workspace_.view() == nullptr) return QWidget::event(event);
  const auto& help = *static_cast<QHelpEvent*>(event);
  ShowTooltip(TooltipAt(PointOf(help.pos())), workspace_.view()->options.dark, help, *this);
  return true;
}

Ruler::Ruler(Workspace& workspace, float left_margin, float right_margin)
    : TimePlot(workspace, left_margin, right_margin) {
  setFixedHeight(static_cast<int>(timeline::kRulerHeight));
}

}  // namespace stallscope::viewer
