#pragma once

#include "model/scheduling.h"

namespace stallscope {

// Builds `runs_by_thread` and `wakes_by_thread` from the CPUs' sorted tables.
void BuildThreadIndexes(Scheduling& scheduling, size_t thread_count);

}  // namespace stallscope
