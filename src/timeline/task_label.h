#pragma once

#include "timeline/canvas.h"
#include "timeline/theme.h"

namespace stallscope::timeline {

// Paints "Render (1234)" as its name with a fainter number. A name that is too long is cut, and the number
// stays. Any other text is painted as it is. Returns where it ends.
float PaintTaskLabel(Canvas& canvas, Point at, float room, std::string_view label, const Theme& theme,
                     Font font = Font::kNormal);

}  // namespace stallscope::timeline
