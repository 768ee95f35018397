#include "analysis/what_if/what_if.h"

#include <set>

#include "analysis/basics/statistics.h"
#include "analysis/basics/zone_names.h"
#include "analysis/path/thresholds.h"
#include "analysis/what_if/replay.h"
#include "analysis/what_if/thresholds.h"
#include "model/handovers.h"

namespace stallscope {
namespace {

using namespace what_if;

// Of the target and of some zones like it just before it, in order.
std::vector<Time> StartsOfTurns(const Trace& trace, const PathTarget& target) {
  const Zone& zone = trace.zones.all[target.zone];
  const std::span<const Zone> level = trace.zones.LevelsOf(zone.thread)[zone.depth];
  const bool is_step = trace.handovers.StallsOf(zone.thread) != nullptr;
  std::vector<Time> starts{zone.range.start};
  for (const Zone* other = &zone; other != level.data() && starts.size() <= kEarlierTurns;) {
    --other;
    if (starts.back() - other->range.end > Scaled(zone.range.length(), kLongestGapOfTurns) ||
        other->partial())
      break;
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
    parts[activity] = {activities.NameOf(activity), spent.second, spent.first};
  for (const auto& [activity, spent] : after.path) {
    Prediction::Part& part = parts[activity];
    part = {activities.NameOf(activity), spent.second, part.actual, spent.first};
  }
  for (const auto& [activity, part] : parts) {
    if (part.actual > Scaled(prediction.actual, kNegligible) ||
        part.predicted > Scaled(prediction.predicted, kNegligible))
      prediction.path.push_back(part);
  }
  std::ranges::stable_sort(prediction.path, std::greater(), &Prediction::Part::predicted);
  const auto arrived = std::ranges::find_if(prediction.path, [&](const Prediction::Part& part) {
    return part.predicted > Scaled(prediction.predicted, kNewBottleneck) &&
           part.actual < Scaled(part.predicted, kHardlyThere);
  });
  if (!prediction.path.empty())
    prediction.bottleneck = arrived == prediction.path.end() ? prediction.path.front() : *arrived;
  for (const auto& [activity, part] : parts) {
    if (activity.is_rounding() && part.predicted > Scaled(prediction.predicted, kBindingCap) &&
        prediction.predicted <= Scaled(prediction.actual, 1 + kNegligible))
      prediction.bottleneck = part;
  }
}

// A zone that overran its limiter's deadline has no pause, but the zones around it show how long it would be.
void RestoreLimiter(const Trace& trace, const Activities& activities, const PathTarget& target,
                    Prediction& prediction) {
  const Zone& own = trace.zones.all[target.zone];
  const std::span<const Zone> level = trace.zones.LevelsOf(own.thread)[own.depth];
  std::vector<Duration> lengths;
  Activity limiter;
  for (const Slack& slack : activities.caps().SlackOf(own.thread)) {
    const Duration apart = std::max(slack.range.start - own.range.end, own.range.start - slack.range.end);
    if (!slack.is_cap() || apart > Scaled(slack.rhythm->period, kTurnsOfLimiter)) continue;
    const auto zone = std::ranges::upper_bound(level, slack.range.start, {},
                                               [](const Zone& each) { return each.range.end; });
    if (zone == level.end() || zone->name != own.name || zone->range.start > slack.range.start) continue;
    if (&*zone == &own) return;
    lengths.push_back(zone->range.length());
    limiter = activities.CapIn(slack.zone, own.thread);
  }
  const Duration least = std::min(Median(lengths), prediction.actual);
  for (Duration* length : {&prediction.without_presumed, &prediction.low, &prediction.high})
    *length = std::max(*length, least);
  if (prediction.predicted >= least) return;
  prediction.bottleneck = {activities.NameOf(limiter), own.thread, 0, least - prediction.predicted};
  prediction.path.push_back(*prediction.bottleneck);
  std::ranges::stable_sort(prediction.path, std::greater(), &Prediction::Part::predicted);
  prediction.predicted = least;
}

Assumption AssumptionOfWait(Assumption::Kind kind, Duration otherwise, const Replayed& waiting) {
  if (waiting.awaited == nullptr) return {kind, otherwise};
  return {kind, otherwise, waiting.waiter, waiting.awaited->thread,
          waiting.awaited->kind == Graph::Node::Kind::kJob};
}

// Runs the graph again with each reading that the trace leaves open.
void FindRange(const Graph& graph, const Replayed& likeliest, Prediction& prediction) {
  using enum Assumption::Kind;
  using Doubtful = ReplayOptions::Doubtful;
  const auto widen = [&](Duration length) {
    if (std::abs(length - likeliest.length) <= Scaled(prediction.actual, kNegligible)) return false;
    prediction.low = std::min(prediction.low, length);
    prediction.high = std::max(prediction.high, length);
    return true;
  };
  if (!graph.presumed.empty()) {
    const Duration unhindered = Replay(graph, {.weakest = Grounds::kBlockedElsewhere}).length;
    if (widen(unhindered))
      prediction.assumptions.push_back(AssumptionOfWait(kMayWait, unhindered, likeliest));
    if (const Replayed held = Replay(graph, {.weakest = Grounds::kWentOn});
        held.length - likeliest.length > Scaled(prediction.actual, kNegligible))
      prediction.assumptions.push_back(AssumptionOfWait(kNeverWaits, held.length, held));
  }

  if (!graph.jobs.empty()) {
    if (const Duration in_order = Replay(graph, {.keeps_job_order = true}).length; widen(in_order))
      prediction.assumptions.push_back({kMayDepend, in_order, graph.jobs.front().runner});
  }

  const auto doubtful = std::ranges::find_if(graph.nodes, [](const Graph::Node& node) {
    return node.limiter != nullptr && node.limiter->is_in_doubt();
  });
  if (doubtful == graph.nodes.end()) return;
  bool matters = false;
  for (const Doubtful limiters : {Doubtful::kAsCaps, Doubtful::kAsSleeps}) {
    matters = widen(Replay(graph, {.limiters = limiters}).length) || matters;
    widen(Replay(graph, {.weakest = Grounds::kBlockedElsewhere, .limiters = limiters}).length);
  }
  const Rhythm* last = likeliest.limiter;
  if (matters)
    prediction.assumptions.push_back(
        {kMayBeLimiter, (last != nullptr && last->is_in_doubt() ? last : doubtful->limiter)->length});
}

Duration TimeOnPath(const Replayed& replayed, Activity::Kind kind) {
  Duration time = 0;
  for (const auto& [activity, spent] : replayed.path) time += activity.kind == kind ? spent.first : 0;
  return time;
}

// A cap that rounds lands elsewhere once the work before it has changed.
void AllowForRounding(const Cadence& cadence, const Replayed& before, const Replayed& after,
                      Prediction& prediction) {
  const Duration negligible = Scaled(prediction.actual, kNegligible);
  const Duration capped = TimeOnPath(after, Activity::Kind::kCap);
  if (const Rhythm* limiter = after.limiter;
      limiter != nullptr && limiter->certainty == Rhythm::Certainty::kCap && limiter->grain > negligible &&
      !limiter->keeps_to_grid && capped > 0 &&
      std::abs(capped - TimeOnPath(before, Activity::Kind::kCap)) > negligible) {
    prediction.low = std::min(prediction.low, prediction.predicted - std::min(capped, limiter->grain));
    prediction.high = std::max(prediction.high, prediction.predicted + limiter->grain);
    prediction.assumptions.push_back({Assumption::Kind::kRoughLimiter, limiter->grain});
  }
  if (cadence.pacer != kNone<ProcessId> &&
      prediction.predicted > Scaled(prediction.actual, 1 + kBindingCap)) {
    prediction.high = std::max(prediction.high, CappedSum(prediction.predicted, cadence.turn));
    prediction.assumptions.push_back({Assumption::Kind::kOutgrowsPacer, cadence.turn});
  }
}

void ListPathAssumptions(const Replayed& after, Prediction& prediction) {
  if (const Duration unknown = TimeOnPath(after, Activity::Kind::kUnknown);
      unknown > Scaled(prediction.predicted, kWorthTellingOfUnknown))
    prediction.assumptions.push_back({Assumption::Kind::kUnknownTime, unknown});
  if (const Duration contention = TimeOnPath(after, Activity::Kind::kContention);
      contention > Scaled(prediction.predicted, kWorthTellingOfContention))
    prediction.assumptions.push_back({Assumption::Kind::kContention, contention});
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
    prediction.assumptions.push_back(
        {.kind = Assumption::Kind::kManyJobNames, .job_names = {names.begin(), names.end()}});
  if (left_over - taken_over > Scaled(prediction.actual, kWorthTellingOfLeftOver))
    prediction.assumptions.push_back({Assumption::Kind::kWorkLeftOver, left_over});
}

Result<Prediction> PredictAsRecorded(const Trace& trace, const PathTarget& target,
                                     const std::vector<Scale>& scales) {
  std::optional<Command> command;
  if (target.command != kNone<ProcessId>) {
    if (FindCutOff(trace, target.command))
      return Error{"the command was cut off, so its length is not known"};
    command.emplace(trace, target.command);
  } else if (trace.zones.all[target.zone].partial()) {
    return Error{"that zone is cut off by an end of the trace or by a loss, so its length is not known"};
  }
  const std::vector<Time> turns = command ? std::vector{target.range.start} : StartsOfTurns(trace, target);
  Scaling scaling(trace, {turns.front(), target.range.end}, command ? &*command : nullptr);
  for (const Scale& scale : scales) {
    if (const Status added = scaling.Add(scale); !added) return added.error();
  }

  Activities activities(trace, command ? Cadence{} : CadenceOf(trace, target.zone));
  for (const ThreadId thread : command ? command->threads() : std::vector<ThreadId>()) {
    if (const auto label = scaling.labels().find(trace.threads[thread].process);
        label != scaling.labels().end())
      activities.Rename(thread, label->second.Text());
  }
  const Graph graph = BuildGraph(trace, activities, scaling, target, turns, command ? &*command : nullptr);
  const Replayed before = Replay(graph, {.scales = false});
  const Replayed after = Replay(graph, {});
  Prediction prediction{
      target.range.length(), after.length, after.length, after.length,
      graph.presumed.empty() ? after.length : Replay(graph, {.weakest = Grounds::kRecorded}).length};
  Compare(activities, before, after, prediction);
  FindRange(graph, after, prediction);
  if (!command) RestoreLimiter(trace, activities, target, prediction);
  AllowForRounding(activities.caps().cadence(), before, after, prediction);
  ListPathAssumptions(after, prediction);
  ListStreamAssumptions(trace, scaling, target, prediction);
  if (graph.rebalances_pool) prediction.assumptions.push_back({Assumption::Kind::kPool});
  if (const std::set<std::string>& programs = scaling.started_programs(); !programs.empty())
    prediction.assumptions.push_back(
        {.kind = Assumption::Kind::kWithChildren, .job_names = {programs.begin(), programs.end()}});
  return prediction;
}

// The labels of those runs of `sleep` that a script repeats.
std::vector<std::string> RepeatedSleeps(const Trace& trace, ProcessId first) {
  std::map<std::string, int> counts;
  std::vector<std::string> repeated;
  for (const auto& [process, label] : LabelProcesses(trace, Command(trace, first).parents())) {
    if (label.program == "sleep" && ++counts[label.Text()] == whole_command::kFewestPolls)
      repeated.push_back(label.Text());
  }
  return repeated;
}

// A replay keeps every turn of `until [ -e done ]; do sleep 1; done`, though faster work would end it sooner.
void AllowForPolling(const Trace& trace, const PathTarget& target, std::vector<Scale> scales,
                     Prediction& prediction) {
  const std::vector<std::string> sleeps = RepeatedSleeps(trace, target.command);
  if (sleeps.empty()) return;
  std::vector<Scale> no_sleeps;
  no_sleeps.reserve(sleeps.size());
  for (const std::string& name : sleeps) no_sleeps.push_back({name, 0});
  scales.insert(scales.end(), no_sleeps.begin(), no_sleeps.end());
  const Result<Prediction> before = PredictAsRecorded(trace, target, no_sleeps);
  const Result<Prediction> after = PredictAsRecorded(trace, target, scales);
  if (!before || !after) return;
  const Duration gain = std::max<Duration>(prediction.actual - prediction.high, 0);
  if (before->high - after->high - gain < Scaled(prediction.actual, what_if::kWorthTellingOfPolling)) return;
  prediction.low = std::min(prediction.low, after->low);
  prediction.assumptions.push_back(
      {.kind = Assumption::Kind::kMayPoll, .time = after->low, .job_names = sleeps});
}

}  // namespace

Result<Prediction> Predict(const Trace& trace, const PathTarget& target, const std::vector<Scale>& scales) {
  Result<Prediction> prediction = PredictAsRecorded(trace, target, scales);
  if (prediction && target.command != kNone<ProcessId>) AllowForPolling(trace, target, scales, *prediction);
  return prediction;
}

}  // namespace stallscope
