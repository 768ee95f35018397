// A loop's steps added up, and what had most of their time.
#include <map>
#include <set>

#include "analysis/basics/statistics.h"
#include "analysis/spans/steps.h"
#include "analysis/spans/thresholds.h"

namespace stallscope {
namespace {

// Where a thread's time went. A name that the program gave says more than that of an operator inside it.
class ZoneTally {
 public:
  explicit ZoneTally(const Trace& trace)
      : trace_(trace), marked_(trace.handovers.annotations.begin(), trace.handovers.annotations.end()) {}

  // A step's own name says nothing, and the next step's zone may lie within this one's time.
  void Unmark(StringId name) { marked_.erase(name); }

  // Zones that hold all of `whole` say nothing.
  void Add(ThreadId thread, TimeRange range, TimeRange whole) {
    const auto& levels = trace_.zones.LevelsOf(thread);
    total_ = CappedSum(total_, range.length());
    for (Time now = range.end; now > range.start;) {
      const Zones::Piece piece = trace_.zones.InnermostBefore(thread, now);
      const Duration time = now - std::max(piece.since, range.start);
      const size_t depths = piece.zone == kNone<ZoneId> ? 0 : trace_.zones.all[piece.zone].depth + 1;
      for (size_t depth = depths; depth-- > 0;) {
        const auto zone =
            std::ranges::lower_bound(levels[depth], now, {}, [](const Zone& each) { return each.range.end; });
        if (zone == levels[depth].end() || zone->range.start >= now) continue;
        if (zone->range.start <= whole.start && zone->range.end >= whole.end) break;
        if (depth + 1 == depths) innermost_[zone->name] = CappedSum(innermost_[zone->name], time);
        if (!marked_.contains(zone->name)) continue;
        named_[zone->name] = CappedSum(named_[zone->name], time);
        break;
      }
      now -= time;
    }
  }

  // And its share. Empty if none has a fair part.
  std::pair<StringId, double> Largest() const {
    for (const auto& [name, time] : {LargestOf(named_), LargestOf(innermost_)}) {
      if (Ratio(time, total_) >= spans::kShareOfLargestZone) return {name, Ratio(time, total_)};
    }
    return {};
  }

 private:
  const Trace& trace_;
  std::set<StringId> marked_;
  std::map<StringId, Duration> named_;
  std::map<StringId, Duration> innermost_;
  Duration total_ = 0;
};

Duration TimeWithin(const std::vector<TimeRange>& joined, TimeRange range) {
  Duration time = 0;
  if (range.empty()) return time;
  for (auto each = FirstEndingAfter(joined, range.start); each != joined.end() && each->start < range.end;
       ++each)
    time += each->ClippedTo(range).length();
  return time;
}

void FindLargestKernel(const Trace& trace, const std::vector<TimeRange>& ranges, LoopSummary& loop) {
  std::map<StringId, Duration> by_label;
  for (const GpuJob& job : trace.gpu.jobs) {
    if (job.process == loop.process && trace.handovers.IsOnStream(trace.gpu.jobs.IdOf(job)))
      by_label[job.label] = CappedSum(by_label[job.label], TimeWithin(ranges, {job.started, job.ended}));
  }
  std::map<std::string_view, Duration> by_name;
  for (const auto& [label, time] : by_label) {
    Duration& total = by_name[ShortKernelName(trace.strings[label])];
    total = CappedSum(total, time);
  }
  std::tie(loop.largest_kernel, loop.largest_kernel_time) = LargestOf(by_name);
}

void FindLargestZone(const Trace& trace, const std::vector<Step>& steps, LoopSummary& loop) {
  ZoneTally tally(trace);
  for (const Step& step : steps) {
    if (step.target.zone != kNone<ZoneId>) tally.Unmark(trace.zones.all[step.target.zone].name);
  }
  for (size_t i = 0; i < steps.size(); i += steps.size() / spans::kStepsSampled + 1) {
    const PathTarget& target = steps[i].target;
    const TimeRange whole = target.zone == kNone<ZoneId>
                                ? target.range
                                : trace.zones.all[target.zone].range.ClippedTo(target.range);
    for (const PathSegment& segment : FindCriticalPath(trace, target).segments) {
      if (segment.state == PathState::kRunning) tally.Add(segment.thread, segment.range, whole);
    }
  }
  std::tie(loop.largest_zone, loop.largest_zone_share) = tally.Largest();
}

void MeasureTimeBetween(const Trace& trace, const std::vector<Step>& steps, LoopSummary& loop) {
  std::vector<Duration> gaps;
  std::vector<Duration> lengths;
  ZoneTally tally(trace);
  for (size_t i = 1; i < steps.size(); ++i) {
    loop.between = CappedSum(loop.between, steps[i].starved_before);
    gaps.push_back(steps[i].starved_before);
    lengths.push_back(steps[i].target.range.length());
    const TimeRange before = steps[i - 1].target.range;
    if (steps[i].starved_before > 0)
      tally.Add(steps[i].target.thread, {before.end, steps[i].target.range.start},
                {before.start, steps[i].target.range.end});
  }
  loop.between_zone = tally.Largest().first;
  loop.is_mostly_between = Quantile(std::move(gaps), 0.5) > Median(std::move(lengths));
}

void MeasureOverhead(const Trace& trace, const std::vector<TimeRange>& ranges, LoopSummary& loop) {
  std::map<StringId, Duration> by_name;
  std::vector<TimeRange> all;
  for (const ProfilerOverhead& overhead : trace.handovers.overheads) {
    if (overhead.process != loop.process) continue;
    by_name[overhead.name] = CappedSum(by_name[overhead.name], TimeWithin(ranges, overhead.range));
    all.push_back(overhead.range);
  }
  JoinRanges(all);
  for (const TimeRange range : all) loop.overhead += TimeWithin(ranges, range);
  loop.largest_overhead = LargestOf(by_name).first;
}

Duration TimeWaitedForRanks(const Trace& trace, const std::vector<TimeRange>& ranges, ProcessId process) {
  std::vector<TimeRange> waits;
  for (const CollectiveShare& share : trace.handovers.shares) {
    if (share.process == process && share.job != kNone<GpuJobId>)
      waits.push_back({share.range.start, share.range.start + share.waited});
  }
  JoinRanges(waits);
  Duration time = 0;
  for (const TimeRange wait : waits) time += TimeWithin(ranges, wait);
  return time;
}

}  // namespace

LoopSummary JudgeLoop(const Trace& trace, const std::vector<Step>& steps) {
  LoopSummary loop{.process = steps.front().process, .steps = steps.size()};
  std::vector<TimeRange> ranges;
  std::array<Duration, 5> by_bound{};
  const auto add = [](Duration& total, Duration time) { total = CappedSum(total, time); };
  for (const Step& step : steps) {
    for (size_t i = 0; i < loop.path.size(); ++i) {
      add(loop.path[i], step.path[i]);
      add(loop.device[i], step.device[i]);
    }
    add(loop.length, step.target.range.length());
    add(loop.unseen, step.unseen);
    add(by_bound[static_cast<size_t>(step.bound)], step.target.range.length());
    loop.may_lack_jobs = loop.may_lack_jobs || step.may_lack_jobs;
    ranges.push_back(step.target.range);
  }
  JoinRanges(ranges);
  if (loop.length > 0) loop.bound = static_cast<Bound>(std::ranges::max_element(by_bound) - by_bound.begin());
  loop.steps_so_bound = std::ranges::count(steps, loop.bound, &Step::bound);
  if (const PathTarget& first = steps.front().target; first.zone != kNone<ZoneId>)
    loop.waited_before = first.range.start - trace.zones.all[first.zone].range.start;
  loop.waited_for_ranks = TimeWaitedForRanks(trace, ranges, loop.process);
  MeasureOverhead(trace, ranges, loop);
  MeasureTimeBetween(trace, steps, loop);
  if (loop.bound == Bound::kGpu) FindLargestKernel(trace, ranges, loop);
  if (loop.bound == Bound::kCpu) FindLargestZone(trace, steps, loop);
  loop.is_mostly_between = loop.is_mostly_between && loop.bound == Bound::kGpu;
  if (loop.is_mostly_between) loop.bound = Bound::kUnknown;
  return loop;
}

}  // namespace stallscope
