#include "analysis/what_if/join_grounds.h"

#include "analysis/basics/statistics.h"
#include "analysis/what_if/thresholds.h"

namespace stallscope {

const std::vector<TimeRange>& JoinGrounds::TasksOf(ThreadId thread, ThreadId giver) {
  const auto [entry, is_new] = tasks_.try_emplace(thread);
  Tasks& tasks = entry->second;
  TimeRange* current = nullptr;
  for (size_t number = 0; is_new && number < trace_.scheduling.RunCount(thread); ++number) {
    const Wait wait = WaitBefore(trace_, thread, number);
    if (const WakeCause cause = CauseOf(trace_, wait); cause.awaited_thread()) {
      current = &tasks[cause.waker].emplace_back(TimeRange{wait.wake->ts, wait.wake->ts});
    } else if (!wait.preempted && !wait.wake) {
      current = nullptr;  // It may have been done, and given more.
    }
    if (current != nullptr && !wait.after->broken) current->end = wait.after->range.end;
  }
  return tasks[giver];
}

Duration JoinGrounds::RunningTime(ThreadId thread, TimeRange range) const {
  Duration time = 0;
  for (size_t number = trace_.scheduling.RunsThrough(thread, range.end); number > 0; --number) {
    const TimeRange run = trace_.scheduling.RunOf(thread, number - 1).range;
    if (run.end <= range.start) break;
    time += std::max<Duration>(0, run.ClippedTo(range).length());
  }
  return time;
}

// A stage of a pipeline waits only when it has more to hand over, so the loop must have got past that place.
bool JoinGrounds::WentOnDuring(TimeRange task) const {
  const size_t next = cadence_.BeatsThrough(task.start);
  if (next == 0 || next == cadence_.beats.size() || cadence_.beats[next] >= task.end) return false;
  return RunningTime(cadence_.thread, {cadence_.beats[next], task.end}) >
         RunningTime(cadence_.thread, {cadence_.beats[next - 1], task.start}) +
             Scaled(cadence_.turn, what_if::kPastHandOver);
}

Grounds JoinGrounds::Find(ThreadId waiter, ThreadId helper) {
  if (cadence_.beats.size() < 2) return Grounds::kNone;
  // Before and after the loop, any thread may be waited for.
  const TimeRange loop{cadence_.beats.front(), cadence_.beats.back()};
  const std::vector<TimeRange>& woken = TasksOf(waiter, helper);
  size_t blocked = 0;
  size_t went_on = 0;
  for (const TimeRange task : TasksOf(helper, waiter)) {
    if (!loop.Contains(task.start)) continue;
    const auto later = std::ranges::upper_bound(woken, task.end, {}, &TimeRange::start);
    const Time told = later == woken.begin() ? task.start : std::max(task.start, later[-1].start);
    if (RunningTime(helper, {task.start, told}) > what_if::kTidyingUp &&
        RunningTime(helper, {told, task.end}) <= what_if::kTidyingUp) {
      ++blocked;
    } else if (waiter == cadence_.thread && WentOnDuring(task)) {
      ++went_on;
    }
  }
  if (blocked == 0) return went_on > 0 ? Grounds::kWentOn : Grounds::kNone;
  return blocked >= went_on ? Grounds::kBlockedElsewhere : Grounds::kNone;
}

Grounds JoinGrounds::Of(ThreadId waiter, ThreadId helper) {
  const auto [entry, is_new] = found_.try_emplace({waiter, helper});
  if (is_new) entry->second = Find(waiter, helper);
  return entry->second;
}

}  // namespace stallscope
