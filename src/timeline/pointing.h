#pragma once

#include "timeline/tooltip.h"

namespace stallscope::timeline {

// For anywhere in the view: an item, a chart, a label or a lane's figures.
Tooltip TooltipAt(const View& view, Point point);

}  // namespace stallscope::timeline
