#pragma once

#include <string>

#include "timeline/draw_list.h"

namespace stallscope::timeline {

// Pictures that share a page need an `id_prefix` each.
std::string ToSvg(const DrawList& list, std::string_view id_prefix = {});

// For XML and HTML alike.
std::string EscapeMarkup(std::string_view text);

}  // namespace stallscope::timeline
