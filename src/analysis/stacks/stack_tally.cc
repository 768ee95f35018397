#include "analysis/stacks/stack_tally.h"

#include <fmt/core.h>

#include "analysis/causes/thresholds.h"
#include "analysis/stacks/profile.h"
#include "analysis/waits/thresholds.h"
#include "analysis/waits/wait_stacks.h"

namespace stallscope::stacks {
namespace {

const char* WordsForState(const PathSegment& segment) {
  if (segment.evidence == Evidence::kOtherThread) return "[waiting for another thread]";
  switch (segment.state) {
    case PathState::kContention:
      return "[waiting for a core]";
    case PathState::kReady:
      return segment.evidence == Evidence::kThrottled ? "[throttled]" : "[about to run]";
    case PathState::kInterrupt:
      return "[in interrupts]";
    case PathState::kSleep:
      return segment.evidence == Evidence::kStopped ? "[stopped]" : "[asleep]";
    case PathState::kIo:
      return "[waiting for I/O]";
    case PathState::kGpu:
    case PathState::kGpuQueue:
      return "[waiting for the GPU]";
    case PathState::kVsync:
      return "[waiting for the display]";
    default:
      return "[with no recorded cause]";
  }
}

bool IsBlocked(const PathSegment& segment) {
  return segment.state != PathState::kContention && segment.state != PathState::kReady &&
         segment.state != PathState::kInterrupt && segment.evidence != Evidence::kStopped &&
         segment.evidence != Evidence::kLostEvents && segment.evidence != Evidence::kBrokenSwitches &&
         segment.evidence != Evidence::kNotCovered;
}

// Another program goes by its process.
std::string NameOfHolder(const Trace& trace, const PathSegment& contention) {
  const Time at = contention.range.start;
  const ProcessId process = trace.ProcessOf(contention.thread, at);
  const bool is_other = process != kNone<ProcessId> && process != trace.ProcessOf(contention.walked, at);
  return is_other ? trace.ProcessName(process) : trace.ThreadName(contention.thread, at);
}

Duration PeriodOrAssumed(const Trace& trace) {
  const Duration measured = MeasureSamplePeriod(trace);
  return measured > 0 ? measured : kAssumedPeriod;
}

}  // namespace

TallyTree::TallyTree(const Trace& of, const Activities& named_by, Tasks tasks)
    : trace(of), activities(named_by), reader(of), period(PeriodOrAssumed(of)), tasks_(tasks) {}

uint32_t TallyTree::TaskOf(ThreadId thread, Time ts) {
  const ProcessId process = trace.ProcessOf(thread, ts);
  const auto [known, is_new] = thread_nodes_.try_emplace({thread, process});
  if (!is_new) return known->second;
  const bool is_program = tasks_ == Tasks::kPrograms && process != kNone<ProcessId>;
  const std::string name = is_program ? trace.ProcessName(process) : trace.ThreadName(thread, ts);
  const std::string pool =
      tasks_ == Tasks::kPools ? activities.NameOf(activities.WorkIn(kNone<ZoneId>, thread)).name : name;
  const auto [task, is_first] =
      task_nodes_.try_emplace({pool, tasks_ == Tasks::kEach ? thread : kNone<ThreadId>});
  // Only its number tells a task from a namesake.
  if (is_first)
    task->second = trie.Child(
        0, {.name = name, .kind = Call::Kind::kTask, .line = static_cast<uint32_t>(task_nodes_.size())});
  return known->second = task->second;
}

void TallyTree::NameSharedTasks() {
  std::map<uint32_t, size_t> threads;
  for (const auto& [thread, node] : thread_nodes_) ++threads[node];
  for (const auto& [node, count] : threads) {
    Call& call = trie.calls[trie.nodes[node].call];
    call.line = 0;
    if (count > 1 && tasks_ == Tasks::kPools) call.name += fmt::format(" and {} more", count - 1);
  }
}

uint32_t TallyTree::PlaceOf(ThreadId thread, Time ts, ZoneId zone) {
  std::vector<ZoneId> unseen;  // Innermost first.
  while (zone != kNone<ZoneId> && !zone_nodes_.contains(zone)) {
    unseen.push_back(zone);
    const Zone& inner = trace.zones.all[zone];
    zone = kNone<ZoneId>;
    if (inner.depth == 0) break;
    const std::span<const Zone> level = trace.zones.LevelsOf(thread)[inner.depth - 1];
    const auto after = std::ranges::upper_bound(level, inner.range.start, {},
                                                [](const Zone& each) { return each.range.start; });
    if (after != level.begin() && std::prev(after)->range.end > inner.range.start)
      zone = trace.zones.all.IdOf(*std::prev(after));
  }
  uint32_t node = zone == kNone<ZoneId> ? TaskOf(thread, ts) : zone_nodes_.at(zone);
  for (; !unseen.empty(); unseen.pop_back()) {
    const auto model = models_.find(unseen.back());
    const Activity work = activities.WorkIn(model == models_.end() ? unseen.back() : model->second, thread);
    node = zone_nodes_[unseen.back()] = trie.Child(node, {activities.NameOf(work).name, Call::Kind::kZone});
  }
  return node;
}

bool StackTally::IsWork(const PathSegment& segment) const {
  return segment.state == PathState::kRunning ||
         (segment.evidence == Evidence::kNotCovered && tree_.trace.scheduling.RunCount(segment.walked) == 0);
}

size_t StackTally::CauseOf(const PathSegment& segment) const {
  const auto cause = std::ranges::find_if(
      causes_, [&](const Cause& each) { return OverlapsAny(each.stretches, segment.range); });
  return cause == causes_.end() ? kNoCause : cause - causes_.begin();
}

void StackTally::Add(std::span<const PathSegment> segments, ProcessId process) {
  for (const PathSegment& segment : segments) {
    const size_t cause = CauseOf(segment);
    const bool is_on_gpu = segment.state == PathState::kGpu || segment.state == PathState::kGpuQueue;
    if (is_path_ && is_on_gpu) {
      AddJob(segment, cause, process);
      continue;
    }
    if (segment.walked == kNone<ThreadId> || (is_path_ && segment.state == PathState::kVsync)) {
      AddWait(segment, 0, cause, process);
      continue;
    }
    // A segment's own zone may be that of the thread that is charged with it.
    for (PathSegment part = segment; part.range.end > segment.range.start;
         part.range.end = part.range.start) {
      const auto [zone, since] = tree_.trace.zones.InnermostBefore(segment.walked, part.range.end);
      part.range.start = since < part.range.end ? std::max(segment.range.start, since) : segment.range.start;
      const uint32_t place = tree_.PlaceOf(segment.walked, part.range.start, zone);
      if (IsWork(segment)) {
        last_work_ = {place, segment.walked, cause};
        Work& to = work[*last_work_];
        to.time = CappedSum(to.time, part.range.length());
        to.is_seen = to.is_seen && segment.state == PathState::kRunning;
        AddSamples(segment.walked, part.range, place, to);
        continue;
      }
      AddWait(part, place, cause, process);
      // A sample of the thread's own code is taken by an interrupt, and has that one's time.
      if (segment.state == PathState::kInterrupt && last_work_ && last_work_->thread == segment.walked &&
          segment.range.length() < stallscope::threshold::kSamplingInterrupt)
        AddSamples(segment.walked, part.range, last_work_->place, work[*last_work_]);
    }
  }
  while (!unnoted_.empty()) PlaceUnnoted(nullptr, unnoted_.begin()->first);
}

void StackTally::AddWorkMeanwhile() {
  if (causes_.empty() || !causes_.front().meanwhile || causes_.front().meanwhile->ran.place.empty()) return;
  const ThreadId thread = causes_.front().meanwhile->thread;
  const TimeRange range = causes_.front().longest.range;
  const auto wait = std::ranges::find_if(
      waits, [&](const auto& each) { return each.first.second == 0 && each.second >= range.length(); });
  if (wait == waits.end()) return;
  wait->second -= range.length();
  const uint32_t place = tree_.trie.Child(
      wait->first.first, {"Meanwhile: " + tree_.trace.ThreadName(thread, range.start), Call::Kind::kTask});
  AddSamples(thread, range, place, work[{place, thread, 0}] = {.time = range.length()});
}

void StackTally::AddSamples(ThreadId thread, TimeRange range, uint32_t place, Work& to) {
  const std::vector<Sample>& samples = tree_.trace.samples;
  for (auto sample = std::ranges::lower_bound(samples, range.start, {}, &Sample::ts);
       sample != samples.end() && sample->ts < range.end; ++sample) {
    if (sample->thread != thread || sample->in_interrupt) continue;
    const code::CallChain& chain = tree_.reader.Read(*sample);
    // As where a browser runs no script: the zone says more than "unknown code" does.
    const bool is_zones_own = chain.calls.empty() && tree_.trie.CallAt(place).kind == Call::Kind::kZone;
    ++to.samples[is_zones_own ? place : tree_.trie.Extend(place, chain, Depth::kWhole)];
    ++to.count;
  }
}

void StackTally::AddWait(const PathSegment& segment, uint32_t place, size_t cause, ProcessId process) {
  const Trace& trace = tree_.trace;
  CallTrie& trie = tree_.trie;
  bool is_unnoted = false;
  if (place != 0 && IsBlocked(segment) && !trace.stack_walks.empty() &&
      trace.scheduling.RunCount(segment.walked) > 0) {
    const Wait wait =
        WaitBefore(trace, segment.walked, trace.scheduling.RunsThrough(segment.walked, segment.range.start));
    const bool is_short = wait.since != kNoTime && wait.runnable != kNoTime &&
                          wait.runnable - wait.since < waits::kShortestNoted;
    const StackWalk* walk = FindBlockingWalk(trace, wait);
    if (walk != nullptr) place = trie.Extend(place, tree_.reader.Read(*walk), Depth::kUserSpace);
    if (walk != nullptr && is_short) PlaceUnnoted(&tree_.reader.Read(*walk), segment.walked);
    is_unnoted = walk == nullptr && is_short;
  }
  tree_.activities.Split(segment, process, [&](Activity activity, Duration time) {
    if (is_unnoted && !activity.is_rounding()) {
      unnoted_[segment.walked][{place, WordsForState(segment), cause}] += time;
      return;
    }
    uint32_t node = place;
    if (activity.is_rounding()) {
      node = trie.Child(node, {activity.kind == Activity::Kind::kVsync ? "[until the next refresh]"
                                                                       : "[keeping its pace]"});
      tree_.rounding.insert(node);
    } else {
      node = trie.Child(node, {WordsForState(segment)});
    }
    if (activity.kind == Activity::Kind::kContention)
      node = trie.Child(node, {fmt::format("[behind {}]", NameOfHolder(trace, segment))});
    Duration& sum = waits[{node, cause}];
    sum = CappedSum(sum, time);
  });
}

void StackTally::PlaceUnnoted(const code::CallChain* chain, ThreadId thread) {
  for (const auto& [wait, time] : unnoted_[thread]) {
    const uint32_t node =
        chain == nullptr ? wait.place : tree_.trie.Extend(wait.place, *chain, Depth::kUserSpace);
    waits[{tree_.trie.Child(node, {wait.state}), wait.cause}] += time;
  }
  unnoted_.erase(thread);
}

void StackTally::AddJob(const PathSegment& segment, size_t cause, ProcessId process) {
  CallTrie& trie = tree_.trie;
  const ActivityName job = tree_.activities.NameOf(tree_.activities.Of(segment, process));
  const bool is_kernel = tree_.trace.handovers.IsOnStream(static_cast<GpuJobId>(segment.detail));
  const std::string whose = job.name.empty() ? "an unknown thread" : job.name;
  Call call{fmt::format("[on the GPU for {}]", whose)};
  if (is_kernel) call = {job.name, Call::Kind::kZone};
  if (job.kind == Activity::Kind::kGpuRival) call = {fmt::format("[queued behind {}]", whose)};
  if (job.kind == Activity::Kind::kLaunch) call = {"[submitted, not yet started]"};
  const uint32_t queue = trie.Child(0, {job.place.empty() ? "GPU" : "GPU: " + job.place, Call::Kind::kTask});
  Duration& sum = waits[{trie.Child(queue, call), cause}];
  sum = CappedSum(sum, segment.range.length());
}

}  // namespace stallscope::stacks
