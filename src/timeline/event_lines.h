// The upright lines of selected and marked events, errors and warnings.
#pragma once

#include "timeline/axis.h"
#include "timeline/theme.h"

namespace stallscope::timeline {

// From `top` down the whole canvas, with their signs just above `top`. A pixel shows the first of its lines,
// so they should be of one kind. Gives those that it drew, unless they were too dense to tell apart.
std::vector<const EventLine*> PaintEventLines(const std::vector<EventLine>& lines, const Axis& axis,
                                              float top, const Theme& theme, Canvas& canvas);

}  // namespace stallscope::timeline
