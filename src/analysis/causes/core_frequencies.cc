#include "analysis/causes/core_frequencies.h"

#include <fmt/core.h>

#include <unordered_map>

#include "analysis/basics/statistics.h"

namespace stallscope {

const CoreFrequencies::Core* CoreFrequencies::Find(CpuIndex cpu) const {
  std::call_once(indexed_, [this] {
    cores_.resize(trace_.scheduling.cpus.size());
    std::unordered_map<StringId, Core*> by_name;
    for (size_t number = 0; number < cores_.size(); ++number) {
      if (const auto name = trace_.strings.Find(fmt::format("CPU {} frequency (kHz)", number)))
        by_name[*name] = &cores_[number];
    }
    if (by_name.empty()) return;
    for (const CounterValue& counter : trace_.counters) {
      const auto core = by_name.find(counter.name);
      if (core == by_name.end() || !std::isnormal(counter.value) || counter.value < 0) continue;
      core->second->changes.emplace_back(counter.ts, counter.value * 1000);
      core->second->highest = std::max(core->second->highest, counter.value * 1000);
    }
  });
  return cpu < cores_.size() && !cores_[cpu].changes.empty() ? &cores_[cpu] : nullptr;
}

double CoreFrequencies::MeanOver(CpuIndex cpu, TimeRange range) const {
  const Core* core = Find(cpu);
  if (core == nullptr || range.start < core->changes.front().first) return 0;
  double mean = 0;
  auto next = std::ranges::upper_bound(core->changes, range.start, {}, &std::pair<Time, double>::first);
  for (Time from = range.start; from < range.end; ++next) {
    const Time to = next == core->changes.end() ? range.end : std::min(range.end, next->first);
    mean += std::prev(next)->second * Ratio(to - std::exchange(from, to), range.length());
    if (next == core->changes.end()) break;
  }
  return mean;
}

double CoreFrequencies::HighestOf(CpuIndex cpu) const {
  const Core* core = Find(cpu);
  return core == nullptr ? 0 : core->highest;
}

}  // namespace stallscope
