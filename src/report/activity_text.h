// What time on a path was spent on, in words.
#pragma once

#include "analysis/causes/activity.h"

namespace stallscope {

// The zone, thread or process that it goes by, and its place: "Physics", "Render on gfx".
std::string SubjectOf(const ActivityName& activity);
// "CPU work in Physics".
std::string Describe(const ActivityName& activity);

}  // namespace stallscope
