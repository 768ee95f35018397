// Programs often number the turns of their loop in its zone's name: "ProfilerStep#12", "step 12".
#pragma once

#include <set>

#include "model/trace.h"

namespace stallscope {

// Without such a number.
std::string_view StemOf(std::string_view name);

// `name` itself if a zone has it, or else all that are `name` with a number.
std::set<StringId> ZoneNamesLike(const Trace& trace, std::string_view name);

}  // namespace stallscope
