#include "analysis/idlers.h"

#include "analysis/waits.h"

namespace stallscope {
namespace {

// By the waits around the middle of its life.
bool IsIdler(const Trace& trace, ThreadId thread) {
  constexpr size_t kWaitsLookedAt = 512;
  const size_t runs = trace.scheduling.RunCount(thread);
  if (runs == 0) return false;
  const size_t first = runs > kWaitsLookedAt ? (runs - kWaitsLookedAt) / 2 : 0;
  const size_t end = std::min(runs, first + kWaitsLookedAt);
  const Time born = std::max(trace.threads[thread].start, trace.info.range.start);
  const TimeRange span{first == 0 ? born : trace.scheduling.RunOf(thread, first - 1).range.end,
                       trace.scheduling.RunOf(thread, end - 1).range.end};
  Duration idle = 0;
  for (size_t number = first; number < end && idle <= span.length() / 2; ++number) {
    const Wait wait = WaitBefore(trace, thread, number);
    if (!wait.wake) continue;
    const WakeCause cause = CauseOf(trace, wait);
    if (cause.waker == kNone<ThreadId> && cause.state != PathState::kGpu && cause.state != PathState::kVsync)
      idle += std::max<Duration>(0, wait.runnable - std::max(wait.since, span.start));
  }
  return idle > span.length() / 2;
}

}  // namespace

bool Idlers::Has(ThreadId thread) {
  const auto [entry, is_new] = known_.try_emplace(thread);
  if (is_new) entry->second = IsIdler(trace_, thread);
  return entry->second;
}

}  // namespace stallscope
