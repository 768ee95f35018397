// Moments as a picture gives them: counted from the start of the trace, with the digits that its zoom needs.
#pragma once

#include <string>

#include "base/time.h"

namespace stallscope::timeline {

class View;

// "1.5757 s": good to about a pixel of a picture of `shown`, and to a millisecond at least.
std::string FormatTime(Duration since_start, TimeRange shown);
std::string TimeInView(const View& view, Time ts);

// In `unit`, which is a second or a thousandth of the next larger one, with the digits down to `resolution`.
std::string FormatInUnit(Duration time, Duration unit, Duration resolution);

}  // namespace stallscope::timeline
