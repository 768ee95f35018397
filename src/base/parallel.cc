#include "base/parallel.h"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <future>
#include <thread>
#include <vector>

#include "base/text.h"

namespace stallscope {
namespace {

constexpr size_t kMostWorkers = 1024;

std::atomic<size_t>& Workers() {
  static std::atomic<size_t> workers = [] {
    const char* const wish = std::getenv("STALLSCOPE_THREADS");
    return ParseNumber<size_t>(wish == nullptr ? "" : wish).value_or(std::thread::hardware_concurrency());
  }();
  return workers;
}

}  // namespace

size_t WorkerCount() { return std::clamp<size_t>(Workers(), 1, kMostWorkers); }
void SetWorkerCount(size_t count) { Workers() = count; }

void ParallelFor(size_t count, const std::function<void(size_t)>& task) {
  if (count == 0) return;
  std::atomic<size_t> next = 1;
  const auto work = [&] {
    for (size_t index = next++; index < count; index = next++) task(index);
  };
  const size_t workers = std::min(count, WorkerCount());
  std::vector<std::future<void>> others;
  for (size_t i = 1; i < workers; ++i) others.push_back(std::async(std::launch::async, work));
  task(0);
  work();
  for (std::future<void>& other : others) other.get();
}

void RunTogether(const std::vector<std::function<void()>>& tasks) {
  ParallelFor(tasks.size(), [&](size_t task) { tasks[task](); });
}

}  // namespace stallscope
