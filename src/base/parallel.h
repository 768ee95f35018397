#pragma once

#include <cstddef>
#include <functional>

namespace stallscope {

// Calls `task` with 0 to count - 1 on all cores and waits. An exception from a task is thrown here.
void ParallelFor(size_t count, const std::function<void(size_t)>& task);

}  // namespace stallscope
