#include "analysis/spans/busy_times.h"

#include "analysis/basics/statistics.h"

namespace stallscope {
namespace {

using namespace spans;

// In a trace without switches: the outermost zones, but for one that merely wraps the whole run.
void AddLongZones(const Trace& trace, ThreadId thread, std::vector<Frame>& stretches) {
  TimeRange wrapper = kAllTime;
  for (const std::span<const Zone> level : trace.zones.LevelsOf(thread)) {
    std::optional<TimeRange> inner;
    for (const Zone& zone : level) {
      if (zone.begin_missing || zone.spans_loss || !wrapper.Overlaps(zone.range)) continue;
      const bool wraps = zone.range.length() > Scaled(trace.info.range.length(), kShareOfWrapper) &&
                         (zone.depth + size_t{1} < trace.zones.LevelsOf(thread).size() ||
                          IsProfilersOwn(trace.strings[zone.name]));
      if (wraps) inner = zone.range;
      if (!wraps && !zone.end_missing)
        stretches.push_back({.range = zone.range, .thread = thread, .zone = trace.zones.all.IdOf(zone)});
    }
    if (!inner) return;
    wrapper = *inner;
  }
}

// Or, with samples alone, the stretches in which they follow one another closely.
std::vector<std::vector<Frame>> FindSampledStretches(const Trace& trace) {
  std::vector<Time> latest(trace.threads.size(), kNoTime);
  std::vector<Duration> gaps;
  for (const Sample& sample : trace.samples) {
    if (sample.thread == kNone<ThreadId> || sample.thread == ThreadId::kIdle) continue;
    const Time before = std::exchange(latest[Index(sample.thread)], sample.ts);
    if (before != kNoTime) gaps.push_back(sample.ts - before);
  }
  const Duration longest_gap = std::min(kLongestGapInSamples, Scaled(Median(std::move(gaps)), kPeriodsOfGap));
  std::vector<std::vector<Frame>> stretches(trace.threads.size());
  for (const Sample& sample : trace.samples) {
    if (sample.thread == kNone<ThreadId> || sample.thread == ThreadId::kIdle) continue;
    std::vector<Frame>& own = stretches[Index(sample.thread)];
    if (own.empty() || sample.ts - own.back().range.end > longest_gap)
      own.push_back({.range = {sample.ts, sample.ts}, .thread = sample.thread});
    own.back().range.end = sample.ts;
  }
  return stretches;
}

}  // namespace

Duration RunningTimeIn(const Scheduling& scheduling, ThreadId thread, TimeRange range) {
  Duration time = 0;
  const size_t end = scheduling.RunsThrough(thread, range.end);
  for (size_t number = std::max<size_t>(scheduling.RunsThrough(thread, range.start), 1) - 1; number < end;
       ++number) {
    if (const Run run = scheduling.RunOf(thread, number); !run.broken)
      time += std::max<Duration>(0, run.range.ClippedTo(range).length());
  }
  return time;
}

std::vector<std::vector<Frame>> FindStretchesWithoutSwitches(const Trace& trace) {
  if (trace.zones.all.empty()) return FindSampledStretches(trace);
  std::vector<std::vector<Frame>> stretches(trace.threads.size());
  for (size_t thread = 0; thread < stretches.size(); ++thread)
    AddLongZones(trace, static_cast<ThreadId>(thread), stretches[thread]);
  return stretches;
}

std::vector<Duration> FindBusyTimes(const Trace& trace) {
  std::vector<Duration> times(trace.threads.size());
  if (HasSwitches(trace)) {
    for (size_t thread = 1; thread < times.size(); ++thread)
      times[thread] = RunningTimeIn(trace.scheduling, static_cast<ThreadId>(thread), kAllTime);
    return times;
  }
  for (const std::vector<Frame>& stretches : FindStretchesWithoutSwitches(trace)) {
    for (const Frame& stretch : stretches)
      times[Index(stretch.thread)] = CappedSum(times[Index(stretch.thread)], stretch.range.length());
  }
  return times;
}

}  // namespace stallscope
