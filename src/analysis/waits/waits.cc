// A wait's times, and the rule for what can be trusted where events are missing.
#include "analysis/waits/waits.h"

#include "analysis/waits/thresholds.h"

namespace stallscope {
namespace {

std::optional<WakeAt> FindWake(const Scheduling& scheduling, const Wait& wait) {
  std::optional<WakeAt> made;
  std::optional<WakeAt> queued;
  bool queued_before_leaving = false;
  for (size_t row = wait.end_row; row > wait.first_row && !made; --row) {
    const WakeAt entry = scheduling.WakeOf(wait.thread, row - 1);
    if (entry.wake.kind == WakeKind::kWoken || entry.wake.kind == WakeKind::kCreated) made = entry;
    if (entry.wake.kind != WakeKind::kQueued) continue;
    if (!queued) queued = entry;
    queued_before_leaving = queued_before_leaving || entry.ts < wait.since;
  }
  const bool queued_in_wait = queued && queued->ts >= wait.since;
  if (made && (made->ts >= wait.since || (queued_in_wait && !queued_before_leaving))) return made;
  if (queued_in_wait) return queued;
  // Nothing was logged during the wait. A wake-up that reached the thread while it still ran is spent.
  const std::optional<WakeAt> early = made ? made : queued;
  if (!early || (made && queued) || !wait.after || wait.since - early->ts > waits::kLongestWakeRace ||
      OverlapsAny(scheduling.gaps, {early->ts, wait.after->range.start})) {
    return std::nullopt;
  }
  return early;
}

// A preempted thread needs no wake-up. If it got one, and events are missing, it has run unseen.
bool RanUnseen(const Scheduling& scheduling, const Wait& wait) {
  if (wait.end_row == wait.first_row) return false;
  const std::optional<WakeAt> wake = FindWake(scheduling, wait);
  if (!wake || wake->ts <= wait.since) return false;
  return OverlapsAny(scheduling.gaps, {wait.since, wake->ts}) || wait.since < scheduling.all_cpus_from;
}

void FindTimes(const Trace& trace, size_t number, Wait& wait) {
  const Scheduling& scheduling = trace.scheduling;
  const ThreadId thread = wait.thread;
  if (number < scheduling.RunCount(thread)) wait.after = scheduling.RunOf(thread, number);
  if (number > 0) {
    wait.before = CheckedRun(trace, thread, number - 1);
    // It may have left at any time in a broken run, but is gone at its end unless it is seen elsewhere
    // sooner.
    const bool overlaps = wait.after && wait.after->range.start < wait.before->range.end;
    wait.since = overlaps ? wait.before->range.start : wait.before->range.end;
    wait.first_row =
        scheduling.WakesThrough(thread, wait.before->range.start - (wait.before->switched_in ? 0 : 1));
    if (const Switch* closing = wait.before->closing) {
      wait.preempted = closing->prev_state == LeaveState::kRunnable;
      if (closing->prev_state == LeaveState::kWaiting) wait.reason = closing->wait_reason;
    }
  }
  if (wait.after && !wait.after->switched_in) return;
  wait.end_row = std::max(wait.first_row,
                          scheduling.WakesThrough(thread, wait.after ? wait.after->range.start : kMaxTime));
  if (wait.preempted && RanUnseen(scheduling, wait)) {
    wait.preempted = false;
    wait.doubt = Evidence::kLostEvents;
  }
  if (wait.preempted) {
    wait.runnable = wait.since;
    return;
  }
  wait.wake = FindWake(scheduling, wait);
  if (wait.before && wait.before->broken && (!wait.wake || wait.wake->ts < wait.since)) {
    // Then it may have both left and been woken within that run.
    const Time gone = std::exchange(wait.since, wait.before->range.start);
    wait.wake = FindWake(scheduling, wait);
    if (!wait.wake) wait.since = gone;
  }
  const Thread& row = trace.threads[thread];
  if (!wait.wake && number == 0 && row.creator != kNone<ThreadId> && wait.after &&
      row.start <= wait.after->range.start &&
      !OverlapsAny(scheduling.gaps, {row.start, wait.after->range.start})) {
    wait.wake = {row.start, kNoCpu, {thread, row.creator, kNoCpu, WakeKind::kCreated, Level::kThread}};
  }
  if (wait.wake) wait.runnable = std::max(wait.wake->ts, wait.since);
}

// Before its next run only if that one's switch-in is missing.
Time MayRunFrom(const Wait& wait) { return wait.after ? wait.after->earliest_start : kMaxTime; }

void FindDoubt(const Trace& trace, Wait& wait) {
  const Scheduling& scheduling = trace.scheduling;
  const auto doubt_until = [&](Time ts, Evidence why) {
    if (ts > wait.known_since) std::tie(wait.known_since, wait.doubt) = std::pair(ts, why);
  };
  const Time resumed = wait.after ? wait.after->range.start : kMaxTime;
  const Time blocked_until = wait.runnable == kNoTime ? resumed : wait.runnable;
  const bool lacks_switch_in = wait.after && !wait.after->switched_in;
  wait.known_since = wait.since;
  if (!wait.before) {
    const CpuIndex cpu = wait.after ? wait.after->cpu : (wait.wake ? wait.wake->cpu : kNoCpu);
    doubt_until(cpu == kNoCpu || lacks_switch_in ? kMaxTime : scheduling.cpus[cpu].covered.start,
                Evidence::kNotCovered);
  } else if (wait.doubt != Evidence::kNone) {
    wait.known_since = kMaxTime;
  } else if (wait.before->broken && (!wait.wake || wait.since < wait.before->range.end)) {
    doubt_until(kMaxTime, WhyBroken(trace, *wait.before));
  } else if (lacks_switch_in) {
    doubt_until(kMaxTime, Evidence::kBrokenSwitches);
  }
  if (!wait.preempted) {
    doubt_until(scheduling.rings_whole_from, Evidence::kNotCovered);
    const auto gap = std::ranges::lower_bound(scheduling.gaps, blocked_until, {}, &TimeRange::start);
    if (gap != scheduling.gaps.begin()) doubt_until(std::prev(gap)->end, Evidence::kLostEvents);
  }
  if (wait.runnable != kNoTime) wait.known_since = std::min(wait.known_since, wait.runnable);
  wait.is_whole = wait.before && !wait.before->broken && wait.doubt == Evidence::kNone &&
                  IsSeen(trace, {blocked_until, resumed}) && MayRunFrom(wait) == resumed;
}

}  // namespace

Run CheckedRun(const Trace& trace, ThreadId thread, size_t number) {
  const Scheduling& scheduling = trace.scheduling;
  Run run = scheduling.RunOf(thread, number);
  if (number + 1 < scheduling.RunCount(thread) &&
      scheduling.RunOf(thread, number + 1).range.start < run.range.end) {
    run.broken = true;
    run.closing = nullptr;
  }
  return run;
}

Evidence WhyBroken(const Trace& trace, const Run& run) {
  return OverlapsAny(trace.scheduling.cpus[run.cpu].gaps, run.range) ? Evidence::kLostEvents
                                                                     : Evidence::kBrokenSwitches;
}

Wait WaitBefore(const Trace& trace, ThreadId thread, size_t number) {
  Wait wait{.thread = thread};
  FindTimes(trace, number, wait);
  FindDoubt(trace, wait);
  // Many callers go through a thread's waits in order.
  constexpr size_t kDistance = 6;
  thread_local size_t expected = 0;
  if (std::exchange(expected, number + 1) == number) {
    trace.scheduling.PrefetchRun(thread, number + kDistance);
    trace.scheduling.PrefetchWake(thread, wait.end_row + kDistance);
  }
  return wait;
}

bool IsSeen(const Trace& trace, TimeRange range) {
  return range.start >= trace.scheduling.rings_whole_from && !OverlapsAny(trace.scheduling.gaps, range);
}

bool IsSeen(const Trace& trace, const Wait& wait, TimeRange part) {
  if (wait.runnable == kNoTime || part.start < wait.runnable) return part.end > wait.known_since;
  return IsSeen(trace, part) && (part.empty() || part.end <= MayRunFrom(wait));
}

void SplitBySeen(const Trace& trace, const Wait& wait, TimeRange range, std::vector<SeenPart>& parts) {
  const Scheduling& scheduling = trace.scheduling;
  parts.clear();
  const auto add = [&](Time until, Evidence doubt) {
    until = std::min(until, range.end);
    if (until > range.start) parts.push_back({{std::exchange(range.start, until), until}, doubt});
  };
  const auto add_outside_gaps = [&](Time until) {
    add(std::min(until, scheduling.rings_whole_from), Evidence::kNotCovered);
    add(std::min(until, MayRunFrom(wait)), Evidence::kNone);
    add(until, Evidence::kBrokenSwitches);
  };
  for (auto gap = FirstEndingAfter(scheduling.gaps, range.start);
       gap != scheduling.gaps.end() && gap->start < range.end; ++gap) {
    add_outside_gaps(gap->start);
    add(gap->end, Evidence::kLostEvents);
  }
  add_outside_gaps(range.end);
}

const WaitNote* FindWaitNote(const Trace& trace, const Wait& wait) {
  if (trace.wait_notes.empty() || (wait.before && wait.before->broken && wait.since < wait.before->range.end))
    return nullptr;
  // The note has its own reading of the clock, so only the runs on either side tell which wait it is of.
  const auto note = std::ranges::upper_bound(
      trace.wait_notes, std::pair(wait.thread, wait.before ? wait.before->range.start : kNoTime), {},
      [](const WaitNote& each) { return std::pair(each.thread, each.since); });
  if (note == trace.wait_notes.end() || note->thread != wait.thread) return nullptr;
  return !wait.after || note->since < wait.after->range.start ? &*note : nullptr;
}

}  // namespace stallscope
