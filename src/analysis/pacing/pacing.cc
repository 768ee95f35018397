#include "analysis/pacing/pacing.h"

#include <set>

#include "analysis/waits/waits.h"

namespace stallscope {
namespace {

// By the waits around the middle of its life.
Pace FindPace(const Trace& trace, ThreadId thread) {
  constexpr size_t kWaitsLookedAt = 512;
  const size_t runs = trace.scheduling.RunCount(thread);
  if (runs == 0) return Pace::kByOthers;
  const size_t first = runs > kWaitsLookedAt ? (runs - kWaitsLookedAt) / 2 : 0;
  const size_t end = std::min(runs, first + kWaitsLookedAt);
  const Time born = std::max(trace.threads[thread].start, trace.info.range.start);
  const TimeRange span{first == 0 ? born : trace.scheduling.RunOf(thread, first - 1).range.end,
                       trace.scheduling.RunOf(thread, end - 1).range.end};
  Duration idle = 0;
  Duration paced = 0;
  for (size_t number = first; number < end; ++number) {
    const Wait wait = WaitBefore(trace, thread, number);
    if (wait.preempted) continue;
    const WakeCause cause = CauseOf(trace, wait);
    const bool is_idle = wait.wake && cause.waker == kNone<ThreadId> && cause.state != PathState::kGpu &&
                         cause.state != PathState::kVsync;
    (is_idle ? idle : paced) +=
        std::max<Duration>(0, wait.after->range.start - std::max(wait.since, span.start));
  }
  if (idle > span.length() / 2) return Pace::kIdle;
  return paced < span.length() / 12 ? Pace::kBusy : Pace::kByOthers;
}

}  // namespace

Pace Paces::Of(ThreadId thread) const {
  std::atomic<Pace>& pace = known_[Index(thread)];
  if (pace == Pace::kNotLookedAt) pace = FindPace(trace_, thread);
  return pace;
}

ProcessId FindPacer(const Trace& trace, const Frames& frames, const FrameStream& stream) {
  constexpr size_t kSampled = 15;
  if (stream.source != FrameStream::Source::kSwaps || stream.frames.size() < kSampled)
    return kNone<ProcessId>;
  std::map<ProcessId, size_t> counts;
  for (size_t i = 0; i < kSampled; ++i) {
    const uint32_t number = stream.frames[(2 * i + 1) * stream.frames.size() / (2 * kSampled)];
    if (!frames.all[number].is_judged()) continue;
    std::set<ProcessId> sleepers;
    for (const PathSegment& segment : FindCriticalPath(trace, TargetOf(frames, number)).segments) {
      if (segment.state == PathState::kSleep && segment.awaited_since < segment.range.end)
        sleepers.insert(trace.ProcessOf(segment.walked, segment.range.start));
    }
    for (const ProcessId process : sleepers) {
      if (process != stream.process && ++counts[process] > kSampled / 2) return process;
    }
  }
  return kNone<ProcessId>;
}

}  // namespace stallscope
