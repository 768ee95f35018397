#include "analysis/pacing/pacing.h"

#include "analysis/basics/statistics.h"
#include "analysis/pacing/thresholds.h"
#include "analysis/waits/waits.h"

namespace stallscope {
namespace {

// By the waits around the middle of its life.
Pace FindPace(const Trace& trace, ThreadId thread) {
  using pacing::kWaitsLookedAt;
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
  if (idle > Scaled(span.length(), pacing::kIdleShare)) return Pace::kIdle;
  return paced < Scaled(span.length(), pacing::kBusyThreadsWaiting) ? Pace::kBusy : Pace::kByOthers;
}

}  // namespace

Pace Paces::Of(ThreadId thread) const {
  std::atomic<Pace>& pace = known_[Index(thread)];
  if (pace == Pace::kNotLookedAt) pace = FindPace(trace_, thread);
  return pace;
}

}  // namespace stallscope
