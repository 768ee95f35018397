#include "workload.h"

#include <fmt/core.h>

#include <random>
#include <utility>

namespace stallscope::bench {

builders::Scenario MakeWorkload(uint32_t cpus, uint32_t threads, uint64_t events) {
  namespace steps = builders::steps;
  constexpr int32_t kFirstTid = 1000;
  builders::Scenario scenario(cpus);
  scenario.logs_queueing = false;
  std::vector<int32_t> running;
  std::vector<int32_t> waiting;
  for (uint32_t index = 0; index < threads; ++index) {
    const auto tid = static_cast<int32_t>(kFirstTid + 4 * index);
    scenario.threads[tid] = {static_cast<int32_t>(kFirstTid + 40 * (index / 10)),
                             fmt::format("worker-{}", index), fmt::format("program-{}", index / 10)};
    (index < cpus ? running : waiting).push_back(tid);
    if (index < cpus) scenario.Add(0, index, steps::Switch{tid});
  }
  std::mt19937 random(1);
  std::vector<Time> next(cpus, 1000);
  std::vector<Time> asleep_since(waiting.size());
  Time frame_start = kNoTime;
  for (uint64_t written = 0; written < events; written += 2) {
    const auto cpu = static_cast<uint32_t>(std::ranges::min_element(next) - next.begin());
    const Time now = next[cpu];
    if (running[cpu] == kFirstTid && (frame_start == kNoTime || now - frame_start > 16 * kMillisecond)) {
      if (std::exchange(frame_start, now) != kNoTime) scenario.Add(now, cpu, steps::End{});
      scenario.Add(now, cpu, steps::Begin{"frame"});
    }
    size_t chosen = threads == 2 * cpus ? cpu : random() % waiting.size();
    while (asleep_since[chosen] >= now) chosen = (chosen + 1) % waiting.size();
    scenario.Add(now, cpu, steps::Wake{waiting[chosen], cpu});
    asleep_since[chosen] = now + 1500;
    scenario.Add(asleep_since[chosen], cpu, steps::Switch{waiting[chosen]});
    std::swap(running[cpu], waiting[chosen]);
    next[cpu] = now + 2500 + static_cast<Duration>(random() % 36) * 100;
  }
  return scenario;
}

}  // namespace stallscope::bench
