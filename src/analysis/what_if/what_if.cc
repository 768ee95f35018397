#include "analysis/what_if/what_if.h"

#include <fmt/core.h>

#include <set>

#include "analysis/basics/statistics.h"
#include "analysis/basics/zone_names.h"
#include "analysis/what_if/replay.h"
#include "model/handovers.h"
#include "report/activity_text.h"

namespace stallscope {
namespace {

// A pipeline takes some frames to settle into its new pace.
constexpr size_t kEarlierTurns = 8;

// Of the target and of some zones like it just before it, in order.
std::vector<Time> StartsOfTurns(const Trace& trace, const PathTarget& target) {
  const Zone& zone = trace.zones.all[target.zone];
  const std::span<const Zone> level = trace.zones.LevelsOf(zone.thread)[zone.depth];
  const bool is_step = trace.handovers.StallsOf(zone.thread) != nullptr;
  std::vector<Time> starts{zone.range.start};
  for (const Zone* other = &zone; other != level.data() && starts.size() <= kEarlierTurns;) {
    --other;
    if (starts.back() - other->range.end > 4 * zone.range.length() || other->partial()) break;
    if (other->name == zone.name ||
        (is_step && StemOf(trace.strings[other->name]) == StemOf(trace.strings[zone.name])))
      starts.push_back(other->range.start);
  }
  std::ranges::reverse(starts);
  return starts;
}

void Compare(const Activities& activities, const Replayed& before, const Replayed& after,
             Prediction& prediction) {
  std::map<Activity, Prediction::Part> parts;
  for (const auto& [activity, spent] : before.path)
    parts[activity] = {Describe(activities.NameOf(activity)), spent.second, spent.first};
  for (const auto& [activity, spent] : after.path) {
    Prediction::Part& part = parts[activity];
    part = {Describe(activities.NameOf(activity)), spent.second, part.actual, spent.first};
  }
  for (const auto& [activity, part] : parts) {
    if (part.actual > prediction.actual / 100 || part.predicted > prediction.predicted / 100)
      prediction.path.push_back(part);
  }
  std::ranges::stable_sort(prediction.path, std::greater(), &Prediction::Part::predicted);
  const auto arrived = std::ranges::find_if(prediction.path, [&](const Prediction::Part& part) {
    return part.predicted > prediction.predicted / 5 && part.actual < part.predicted / 10;
  });
  if (!prediction.path.empty())
    prediction.bottleneck = arrived == prediction.path.end() ? prediction.path.front() : *arrived;
  for (const auto& [activity, part] : parts) {
    if (activity.is_rounding() && part.predicted > prediction.predicted / 25 &&
        prediction.predicted <= Scaled(prediction.actual, 1.01))
      prediction.bottleneck = part;
  }
}

// A zone that overran its limiter's deadline has no sleep, but the zones before it show how long it would be.
void RestoreLimiter(const Trace& trace, const Activities& activities, const Graph& graph,
                    const PathTarget& target, Prediction& prediction) {
  const Zone& own = trace.zones.all[target.zone];
  const std::span<const Zone> level = trace.zones.LevelsOf(own.thread)[own.depth];
  std::vector<Duration> lengths;
  Activity limiter;
  for (const Graph::Node& node : graph.nodes) {
    if (node.activity.kind != Activity::Kind::kCap || node.thread != own.thread) continue;
    const auto zone = std::ranges::upper_bound(level, node.range.start, {},
                                               [](const Zone& each) { return each.range.end; });
    if (zone == level.end() || zone->name != own.name || zone->range.start > node.range.start) continue;
    if (&*zone == &own) return;
    lengths.push_back(zone->range.length());
    limiter = node.activity;
  }
  const Duration least = std::min(Median(lengths), prediction.actual);
  prediction.without_presumed = std::max(prediction.without_presumed, least);
  if (prediction.predicted >= least) return;
  prediction.bottleneck = {Describe(activities.NameOf(limiter)), own.thread, 0, least - prediction.predicted};
  prediction.path.push_back(*prediction.bottleneck);
  std::ranges::stable_sort(prediction.path, std::greater(), &Prediction::Part::predicted);
  prediction.predicted = least;
}

void ListAssumptions(const Trace& trace, const Replayed& after, Prediction& prediction) {
  if (prediction.predicted - prediction.without_presumed > prediction.actual / 100) {
    std::set<std::string> waits;
    for (const auto& [waiter, helper] : after.presumed_on_path)
      waits.insert(
          fmt::format("{} waits for {}{}", trace.ThreadName(waiter),
                      helper->kind == Graph::Node::Kind::kJob ? "an earlier frame's GPU work of " : "",
                      trace.ThreadName(helper->thread)));
    prediction.assumptions.push_back(
        fmt::format("It is presumed that {}: that work was always done in time, so the trace shows no wait. "
                    "If nothing waits for it, the prediction is {}.",
                    waits.empty() ? "a thread waits for the work that it hands over" : *waits.begin(),
                    FormatDuration(prediction.without_presumed)));
  }
  Duration unknown = 0;
  Duration contention = 0;
  for (const auto& [activity, spent] : after.path) {
    unknown += activity.kind == Activity::Kind::kUnknown ? spent.first : 0;
    contention += activity.kind == Activity::Kind::kContention ? spent.first : 0;
  }
  if (unknown > prediction.predicted / 20)
    prediction.assumptions.push_back(
        fmt::format("The trace does not explain {} of the path, and that may depend on the scaled work too.",
                    FormatDuration(unknown)));
  if (contention > prediction.predicted / 10)
    prediction.assumptions.push_back(fmt::format(
        "{} of the path is spent waiting for a core. The scheduler is taken to make the same choices again.",
        FormatDuration(contention)));
}

void ListStreamAssumptions(const Trace& trace, const Scaling& scaling, const PathTarget& target,
                           Prediction& prediction) {
  std::set<std::string_view> names;
  Duration left_over = 0;
  Duration taken_over = 0;
  for (const GpuJob& job : trace.gpu.jobs) {
    if (!trace.handovers.IsOnStream(trace.gpu.jobs.IdOf(job)) || scaling.Of(job) == 1) continue;
    names.insert(ShortKernelName(trace.strings[job.label]));
    if (job.submitted >= target.range.end || job.process != trace.threads[target.thread].process) continue;
    left_over = std::max(left_over, job.ended - target.range.end);
    if (job.submitted < target.range.start) taken_over = std::max(taken_over, job.ended - target.range.start);
  }
  if (names.size() > 1)
    prediction.assumptions.push_back(fmt::format("GPU jobs of {} names are scaled, from {} to {}.",
                                                 names.size(), *names.begin(), *names.rbegin()));
  if (left_over - taken_over > prediction.actual / 20)
    prediction.assumptions.push_back(
        fmt::format("Scaled work that this zone launches runs until {} after its end. A later wait has that "
                    "gain or loss, so "
                    "choose a step that waits as the steady loop does.",
                    FormatDuration(left_over)));
}

}  // namespace

Result<Prediction> Predict(const Trace& trace, const PathTarget& target, const std::vector<Scale>& scales) {
  if (trace.zones.all[target.zone].partial())
    return Error{"that zone is cut off by an end of the trace or by a loss, so its length is not known"};
  Scaling scaling(trace);
  for (const Scale& scale : scales) {
    if (const Status added = scaling.Add(scale); !added) return added.error();
  }

  const std::vector<Time> turns = StartsOfTurns(trace, target);
  const Activities activities(trace, turns.size() > 2 ? Median(Gaps(turns)) : kMaxTime);
  const Graph graph = BuildGraph(trace, activities, scaling, target, turns);
  const Replayed after = Replay(graph, {});
  Prediction prediction{target.range.length(), after.length, Replay(graph, {.presumes = false}).length};
  Compare(activities, Replay(graph, {.scales = false}), after, prediction);
  RestoreLimiter(trace, activities, graph, target, prediction);
  ListAssumptions(trace, after, prediction);
  ListStreamAssumptions(trace, scaling, target, prediction);
  if (graph.rebalances_pool)
    prediction.assumptions.emplace_back(
        "Threads that run zones of one name back to back are taken for a pool, whose next job goes to the "
        "first that is free.");
  return prediction;
}

}  // namespace stallscope
