#pragma once

#include <string>

#include "timeline/draw_list.h"

namespace stallscope::timeline {

std::string ToSvg(const DrawList& list);

// For XML and HTML alike.
std::string EscapeMarkup(std::string_view text);

}  // namespace stallscope::timeline
