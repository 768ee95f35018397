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

void Scenario::ForEachPart(const std::function<void(const Scenario&)>& visit) const {
  visit(*this);
  for (size_t number = 1; number <= later_parts; ++number) visit(make_part(number));
}

std::set<uint32_t> Scenario::AwaitedJobs() const {
  std::set<uint32_t> jobs;
  for (const Step& step : steps_) {
    if (const auto* job = std::get_if<steps::SubmitJob>(&step.what))
      jobs.insert(job->awaits.begin(), job->awaits.end());
    if (const auto* flip = std::get_if<steps::RequestFlip>(&step.what)) jobs.insert(flip->job);
    if (const auto* picture = std::get_if<steps::OfferPicture>(&step.what)) jobs.insert(picture->job);
  }
  return jobs;
}

}  // namespace stallscope::builders
