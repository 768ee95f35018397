#pragma once

#include <string>

#include "timeline/draw_list.h"

namespace stallscope::timeline {

// Pictures that share a page need an `id_prefix` each.
std::string ToSvg(const DrawList& list, std::string_view id_prefix = {});

}  // namespace stallscope::timeline
