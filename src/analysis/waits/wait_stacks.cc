#include "analysis/waits/wait_stacks.h"

#include "analysis/waits/thresholds.h"

namespace stallscope {
namespace {

size_t FirstWalkFrom(const Trace& trace, Time ts) {
  const std::vector<StackWalk>& walks = trace.stack_walks;
  return CountNearLast(&walks, walks.size(), [&](size_t row) { return walks[row].ts < ts; });
}

const StackWalk* FindWalkAt(const Trace& trace, ThreadId thread, Time ts) {
  const std::vector<StackWalk>& walks = trace.stack_walks;
  for (size_t row = FirstWalkFrom(trace, ts); row < walks.size() && walks[row].ts == ts; ++row) {
    if (walks[row].thread == thread && walks[row].taken == StackWalk::Taken::kUnsaid) return &walks[row];
  }
  return nullptr;
}

const StackWalk* FindWalkNear(const Trace& trace, ThreadId thread, StackWalk::Taken taken, Time ts,
                              TimeRange bounds) {
  const std::vector<StackWalk>& walks = trace.stack_walks;
  for (size_t after = FirstWalkFrom(trace, ts), before = after;;) {
    const bool has_earlier = before > 0 && walks[before - 1].ts >= bounds.start;
    const bool has_later = after < walks.size() && walks[after].ts < bounds.end;
    if (!has_earlier && !has_later) return nullptr;
    const bool goes_back = has_earlier && (!has_later || ts - walks[before - 1].ts <= walks[after].ts - ts);
    const StackWalk& walk = walks[goes_back ? --before : after++];
    if (walk.thread == thread && walk.taken == taken) return &walk;
  }
}

}  // namespace

const StackWalk* FindBlockingWalk(const Trace& trace, const Wait& wait) {
  const Time resumed = wait.after && wait.after->switched_in ? wait.after->range.start : kMaxTime;
  if (const StackWalk* walk = FindWalkAt(trace, wait.thread, resumed)) return walk;
  if (!wait.before || wait.before->broken) return nullptr;
  const TimeRange near{wait.since - waits::kFarthestBlockingStack,
                       wait.since + waits::kFarthestBlockingStack};
  return FindWalkNear(trace, wait.thread, StackWalk::Taken::kAtSwitchOut, wait.since,
                      near.ClippedTo({wait.before->range.start, resumed}));
}

const StackWalk* FindWakingWalk(const Trace& trace, const Wait& wait) {
  if (!wait.wake) return nullptr;
  const auto& [ts, cpu, wake] = *wait.wake;
  if (const StackWalk* walk = FindWalkAt(trace, wake.waker, ts)) return walk;
  // No stack is taken at a creation, and the nearest would be that of another wake-up.
  if (wake.kind == WakeKind::kCreated) return nullptr;
  return FindWalkNear(trace, wake.waker, StackWalk::Taken::kAtWaking, ts,
                      {ts - waits::kFarthestWakingStack, ts + waits::kFarthestWakingStack});
}

}  // namespace stallscope
