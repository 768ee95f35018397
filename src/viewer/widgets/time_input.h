// What the keys and the mouse do in any picture of time.
#pragma once

#include <QKeyEvent>
#include <QWidget>

#include "timeline/tooltip.h"

namespace stallscope::viewer {

inline timeline::Point PointOf(QPointF position) {
  return {static_cast<float>(position.x()), static_cast<float>(position.y())};
}

// Left, Right and Esc. False for any other key.
bool ApplyTimeKey(const QKeyEvent& event, timeline::View& view);
// Zooms about `ts`, or pans if the wheel went sideways.
void ApplyTimeWheel(const QWheelEvent& event, Time ts, timeline::View& view);
void ShowTooltip(const timeline::Tooltip& tooltip, bool dark, const QHelpEvent& event, QWidget& widget);

}  // namespace stallscope::viewer
