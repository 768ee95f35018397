#include "viewer/widgets/time_input.h"

#include <QToolTip>
#include <cmath>

#include "viewer/widgets/rich_text.h"

namespace stallscope::viewer {

bool ApplyTimeKey(const QKeyEvent& event, timeline::View& view) {
  if (event.key() == Qt::Key_Left || event.key() == Qt::Key_Right) {
    const double share = event.modifiers().testFlag(Qt::ControlModifier) ? 0.5 : 0.1;
    view.Pan(event.key() == Qt::Key_Left ? -share : share);
    return true;
  }
  if (event.key() != Qt::Key_Escape) return false;
  if (!view.selected_range && !view.selected() && !view.highlight) {
    view.LeavePath();
    view.ShowAll();
  }
  view.selected_range.reset();
  view.highlight.reset();
  view.Select({});
  return true;
}

void ApplyTimeWheel(const QWheelEvent& event, Time ts, timeline::View& view) {
  const QPointF notches = QPointF(event.angleDelta()) / QWheelEvent::DefaultDeltasPerStep;
  if (std::abs(notches.x()) > std::abs(notches.y())) return view.Pan(-notches.x() / 10);
  view.Zoom(std::pow(1.4, notches.y()), ts);
}

void ShowTooltip(const timeline::Tooltip& tooltip, bool dark, const QHelpEvent& event, QWidget& widget) {
  QToolTip::showText(event.globalPos(),
                     tooltip.title.empty() ? "" : TooltipHtml(tooltip, timeline::ThemeFor(dark)), &widget,
                     QRect(event.pos() - QPoint(4, 4), QSize(8, 8)));
}

}  // namespace stallscope::viewer
