#include "builders/scenario.h"

namespace stallscope::builders {

void Scenario::Run(TimeRange range, uint32_t cpu, int32_t tid, const std::string& zone, Leave leave) {
  Add(range.start, cpu, steps::Switch{tid});
  if (!zone.empty()) Zone(range, cpu, zone);
  Add(range.end, cpu, steps::Switch{0, leave});
}

void Scenario::Zone(TimeRange range, uint32_t cpu, const std::string& name, uint32_t end_cpu) {
  Add(range.start, cpu, steps::Begin{name});
  Add(range.end, end_cpu == UINT32_MAX ? cpu : end_cpu, steps::End{});
}

std::vector<Step> Scenario::Ordered() const {
  std::vector<Step> ordered = steps_;
  std::ranges::stable_sort(ordered, {}, &Step::ts);
  std::vector<int32_t> running(cpus);
  for (Step& step : ordered) {
    step.tid = running.at(step.cpu);
    if (const auto* change = std::get_if<steps::Switch>(&step.what)) running[step.cpu] = change->next;
  }
  return ordered;
}

}  // namespace stallscope::builders
