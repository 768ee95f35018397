#pragma once

#include <cstddef>
#include <functional>
#include <vector>

namespace stallscope {

// One for each core, unless the variable STALLSCOPE_THREADS or SetWorkerCount says otherwise. No result
// depends on it.
size_t WorkerCount();
void SetWorkerCount(size_t count);

// Calls `task` with 0 to count - 1 on all workers and waits. An exception from a task is thrown here. The
// first runs on the caller's thread.
void ParallelFor(size_t count, const std::function<void(size_t)>& task);
// The same for tasks that differ. The longest should come first.
void RunTogether(const std::vector<std::function<void()>>& tasks);

}  // namespace stallscope
