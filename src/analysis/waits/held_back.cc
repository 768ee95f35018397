// A thread that waits for nothing, but is not let run: it is stopped, frozen or throttled.
#include "analysis/code/function_names.h"
#include "analysis/waits/blocking_calls.h"
#include "analysis/waits/clues.h"
#include "analysis/waits/thresholds.h"
#include "analysis/waits/wait_stacks.h"

namespace stallscope {
namespace {

// A frozen thread's state is that of any sleeper, so only its stack tells. Another process thaws it.
bool WasFrozen(const Trace& trace, const Wait& wait) {
  if (trace.stack_walks.empty() || !wait.reason) return false;
  if (wait.wake) {
    const Wake& wake = wait.wake->wake;
    const ProcessId process = trace.threads[wait.thread].process;
    if (wait.runnable - wait.since < waits::kShortestNoted || wake.level != Level::kThread ||
        wake.waker == kNone<ThreadId> ||
        (process != kNone<ProcessId> && trace.threads[wake.waker].process == process))
      return false;
  } else if (wait.after && wait.after->range.start - wait.since < waits::kShortestNoted) {
    return false;
  }
  const StackWalk* walk = FindBlockingWalk(trace, wait);
  // The first is often inlined into the last.
  return walk != nullptr &&
         code::IsListed("do_freezer_trap refrigerator get_signal", CallerOfScheduler(trace, *walk));
}

bool IsRealTime(Priority priority) { return priority != kNoPriority && priority >= waits::kLowestRealTime; }

// When the timer last fired that gives a group, or the real-time threads, their next share; kNoTime if it did
// not.
Time FindRelease(const Scheduling& scheduling, TimeRange range, Limit limit) {
  const std::string_view function = limit == Limit::kQuota ? "sched_cfs_" : "sched_rt_period_timer";
  Time last = kNoTime;
  for (const Cpu& cpu : scheduling.cpus) {
    for (size_t row = cpu.interrupts.CountBefore(range.start);
         row < cpu.interrupts.size() && cpu.interrupts.ts[row] <= range.end; ++row) {
      const InterruptSource& source = cpu.interrupt_sources[cpu.interrupts.rows[row].source];
      if (source.origin == InterruptSource::Origin::kTimer && source.name.find(function) != std::string::npos)
        last = std::max(last, cpu.interrupts.ts[row]);
    }
  }
  return last;
}

// In the longer runs that the thread would have ended at once, had it been let.
Duration UnusedTime(const Cpu& cpu, TimeRange range, Limit limit) {
  Duration unused = 0;
  const size_t first = cpu.RunNumberAt(range.start);
  for (size_t number = first; number < std::min(cpu.RunCount(), first + waits::kRunsLookedAtForThrottling);
       ++number) {
    const Run run = cpu.RunAt(number);
    if (run.range.start >= range.end) break;
    const bool is_below = run.thread == ThreadId::kIdle ||
                          (limit == Limit::kRealTime && HighestPriorityIn(run) < waits::kLowestRealTime);
    const Duration length = run.range.ClippedTo(range).length();
    if (is_below && !run.broken && length >= waits::kShortestThrottling) unused += length;
  }
  return unused;
}

// Without a note only the timer tells a quota from rivals, unless one of them outranks the thread anyway.
bool WasReleasedOnBusyCore(const Trace& trace, const Wait& wait, Time release) {
  const Time resumed = wait.after->range.start;
  return wait.preempted && trace.info.recording_version == 0 && release != kNoTime &&
         resumed - release <= waits::kLongestReleaseOnBusyCore &&
         resumed - wait.since >= waits::kShortestThrottlingOnBusyCore &&
         !IsRealTime(wait.before->closing->next_priority);
}

}  // namespace

std::optional<Stop> FindStop(const Trace& trace, const Wait& wait) {
  if (wait.reason) {
    if (const std::optional<Stop> stop = waits::StopOfReason(trace.scheduling.wait_reasons[*wait.reason]))
      return stop;
  }
  const WaitNote* note = FindWaitNote(trace, wait);
  if (note != nullptr && note->object_kind == WaitNote::ObjectKind::kSignal) return Stop::kSignal;
  return WasFrozen(trace, wait) ? std::optional(Stop::kFreezer) : std::nullopt;
}

bool waits::WasWokenToStop(const Trace& trace, const Wait& wait) {
  const std::optional<Run>& run = wait.after;
  if (!wait.before || !run || run->closing == nullptr || run->closing->prev_state != LeaveState::kWaiting ||
      run->range.length() > kLongestRunToStop)
    return false;
  const bool reason_tells =
      StopOfReason(trace.scheduling.wait_reasons[run->closing->wait_reason]).has_value();
  // Without that it can only have been frozen, which matters after a long wait alone.
  if (!reason_tells && (trace.stack_walks.empty() || wait.runnable - wait.since < kShortestNoted))
    return false;
  const std::optional<Stop> stop = FindStop(
      trace, WaitBefore(trace, wait.thread, trace.scheduling.RunsThrough(wait.thread, run->range.start)));
  // A tracer of system calls stops a thread after every wake-up, whoever made it.
  return stop && stop != Stop::kDebugger;
}

std::optional<Throttling> FindThrottling(const Trace& trace, const Wait& wait) {
  if (wait.runnable == kNoTime) return std::nullopt;
  const WaitNote* note = FindWaitNote(trace, wait);
  if (note != nullptr && note->object_kind == WaitNote::ObjectKind::kCgroup)
    return Throttling{Limit::kQuota, false};
  if (!wait.after) return std::nullopt;
  const TimeRange held{wait.runnable, wait.after->range.start};
  if (held.length() < waits::kShortestThrottling || !IsSeen(trace, wait, held)) return std::nullopt;

  const Throttling throttling{IsRealTime(wait.after->priority) ? Limit::kRealTime : Limit::kQuota, true};
  const Time release = FindRelease(trace.scheduling, {held.end - waits::kLongestReleaseOnIdleCore, held.end},
                                   throttling.limit);
  // A core may be slow to wake for a thread. It is not slow to keep one that it has.
  if (release == kNoTime && !wait.preempted) return std::nullopt;
  std::vector<QueueStay> stays;
  FindQueueStays(trace, wait, stays);
  if (stays.front().cpu == kNoCpu || (release == kNoTime && stays.front().inferred)) return std::nullopt;
  const Duration unused =
      UnusedTime(trace.scheduling.cpus[stays.front().cpu],
                 {held.start, stays.size() > 1 ? stays[1].since : held.end}, throttling.limit);
  const bool is_held = release == kNoTime ? unused > held.length() / waits::kUnusedShareOfThrottling
                                          : unused > 0 || WasReleasedOnBusyCore(trace, wait, release);
  return is_held ? std::optional(throttling) : std::nullopt;
}

}  // namespace stallscope
