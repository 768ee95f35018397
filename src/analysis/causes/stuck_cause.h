// Why a frame never ended, where its thread is in a wait that never did. No path leads out of such a wait.
#pragma once

#include "analysis/causes/cause_finder.h"

namespace stallscope {

// Nothing if the thread still runs or wakes, since then its path tells.
std::optional<Cause> FindStuckCause(const StreamStudy& study, const CauseFinder& finder, size_t index);

}  // namespace stallscope
