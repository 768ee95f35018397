#include "analysis/waits/waits.h"

namespace stallscope {
namespace {

// A waker waits only for the switch-out to finish. An older wake-up had already done its work.
constexpr Duration kLongestWakeRace = kMillisecond;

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
  if (!early || (made && queued) || !wait.after || wait.since - early->ts > kLongestWakeRace ||
      OverlapsAny(scheduling.gaps, {early->ts, wait.after->range.start})) {
    return std::nullopt;
  }
  return early;
}

const FenceWait* FenceWaitAt(const Trace& trace, ThreadId thread, Time ts) {
  const std::vector<FenceWait>& waits = trace.gpu.fence_waits;
  const auto after = std::ranges::upper_bound(waits, std::pair(thread, ts), {}, [](const FenceWait& wait) {
    return std::pair(wait.thread, wait.range.start);
  });
  if (after == waits.begin()) return nullptr;
  const FenceWait& wait = *std::prev(after);
  return wait.thread == thread && ts <= wait.range.end ? &wait : nullptr;
}

// The interrupt that made the wake-up, if the trace records it.
std::optional<size_t> WakingInterrupt(const Cpu& cpu, const WakeAt& entry) {
  const std::optional<size_t> row = cpu.InterruptAt(entry.ts);
  if (!row) return std::nullopt;
  const Interrupt& interrupt = cpu.interrupts.rows[*row];
  // On a coarse clock a thread's own wake-up can share a tick with an interrupt's edge.
  const bool on_edge = entry.ts == cpu.interrupts.ts[*row] || entry.ts == interrupt.end;
  if (entry.wake.level == Level::kThread && on_edge) return std::nullopt;
  if (entry.wake.level > cpu.interrupt_sources[interrupt.source].level) return std::nullopt;
  return row;
}

// Where the trace says who asked for a flip, another program's thread that it wakes waited only for the
// vsync.
bool CouldAwait(const Trace& trace, ThreadId thread, Delivery delivery) {
  if (delivery.kind != Delivery::Kind::kFlip) return true;
  const Flip& flip = trace.gpu.flips[static_cast<FlipId>(delivery.id)];
  if (flip.thread == kNone<ThreadId>) return flip.requested == kNoTime;
  return trace.threads[flip.thread].process == trace.threads[thread].process;
}

// What the interrupt itself delivered: the last thing before the wake-up, or else the first after it.
// A flip says more than its vsync, and anything more than a stray fence.
std::optional<Delivery> FindDelivery(const Trace& trace, const WakeAt& entry, size_t interrupt) {
  using enum Delivery::Kind;
  const Cpu& cpu = trace.scheduling.cpus[entry.cpu];
  std::optional<Delivery> found;
  const size_t end = cpu.deliveries.CountThrough(cpu.interrupts.rows[interrupt].end);
  for (size_t row = cpu.deliveries.CountBefore(cpu.interrupts.ts[interrupt]); row < end; ++row) {
    const Delivery delivery = cpu.deliveries.rows[row];
    if (cpu.InterruptAt(cpu.deliveries.ts[row]) != interrupt ||
        !CouldAwait(trace, entry.wake.target, delivery))
      continue;
    const auto outranks = [](Delivery a, Delivery b) {
      return (b.kind == kOtherFence && a.kind != kOtherFence) || (a.kind == kFlip && b.kind == kVsync);
    };
    if (!found || outranks(delivery, *found) ||
        (cpu.deliveries.ts[row] <= entry.ts && !outranks(*found, delivery)))
      found = delivery;
  }
  return found;
}

WakeCause Awaited(PathState state, Evidence evidence, uint32_t detail = 0) {
  return {kNone<ThreadId>, state, evidence, detail};
}

WakeCause CauseOfDelivery(Delivery delivery) {
  switch (delivery.kind) {
    case Delivery::Kind::kGpuJob:
      return Awaited(PathState::kGpu, Evidence::kGpuJob, delivery.id);
    case Delivery::Kind::kVsync:
      return Awaited(PathState::kVsync, Evidence::kDisplay, delivery.id);
    case Delivery::Kind::kFlip:
      return Awaited(PathState::kVsync, Evidence::kFlip, delivery.id);
    case Delivery::Kind::kDisk:
      return Awaited(PathState::kIo, Evidence::kDiskRequest, delivery.id);
    default:
      return Awaited(PathState::kUnknown, Evidence::kUnknownFence);
  }
}

// What a kernel worker, such as a threaded interrupt handler, last delivered since it was switched in.
WakeCause DeliveredByWorker(const Cpu& cpu, Time ts) {
  constexpr size_t kMostLookedAt = 16;
  if (cpu.switches.empty()) return {};
  const Time since = cpu.RunAt(cpu.switches.CountBefore(ts)).range.start;
  const size_t end = cpu.deliveries.CountThrough(ts);
  for (size_t row = end; row > 0 && end - row < kMostLookedAt && cpu.deliveries.ts[row - 1] >= since; --row) {
    const Delivery delivery = cpu.deliveries.rows[row - 1];
    if (delivery.kind != Delivery::Kind::kOtherFence && !cpu.InterruptAt(cpu.deliveries.ts[row - 1]))
      return CauseOfDelivery(delivery);
  }
  return {};
}

// A preempted thread needs no wake-up. If it got one, and events are missing, it has run unseen.
bool RanUnseen(const Scheduling& scheduling, const Wait& wait) {
  if (wait.end_row == wait.first_row) return false;
  const std::optional<WakeAt> wake = FindWake(scheduling, wait);
  if (!wake || wake->ts <= wait.since) return false;
  return OverlapsAny(scheduling.gaps, {wait.since, wake->ts}) || wait.since < scheduling.all_cpus_from;
}

WakeCause CauseInInterrupt(const Trace& trace, const WakeAt& entry, size_t interrupt) {
  const Cpu& cpu = trace.scheduling.cpus[entry.cpu];
  if (const std::optional<Delivery> delivery = FindDelivery(trace, entry, interrupt))
    return CauseOfDelivery(*delivery);
  const uint32_t source = cpu.interrupts.rows[interrupt].source;
  constexpr PathState kStateOfOrigin[] = {PathState::kIo, PathState::kSleep, PathState::kUnknown};
  return Awaited(kStateOfOrigin[static_cast<size_t>(cpu.interrupt_sources[source].origin)],
                 Evidence::kInterrupt, source);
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

Wait WaitBefore(const Trace& trace, ThreadId thread, size_t number) {
  const Scheduling& scheduling = trace.scheduling;
  Wait wait{.thread = thread};
  if (number < scheduling.RunCount(thread)) wait.after = scheduling.RunOf(thread, number);
  if (number > 0) {
    wait.before = CheckedRun(trace, thread, number - 1);
    wait.since = wait.before->broken ? wait.before->range.start : wait.before->range.end;
    wait.first_row =
        scheduling.WakesThrough(thread, wait.before->range.start - (wait.before->switched_in ? 0 : 1));
    if (const Switch* closing = wait.before->closing) {
      wait.preempted = closing->prev_state == LeaveState::kRunnable;
      if (closing->prev_state == LeaveState::kWaiting) wait.reason = closing->wait_reason;
    }
  }
  if (wait.after && !wait.after->switched_in) return wait;
  wait.end_row = std::max(wait.first_row,
                          scheduling.WakesThrough(thread, wait.after ? wait.after->range.start : kMaxTime));
  if (wait.preempted && RanUnseen(scheduling, wait)) {
    wait.preempted = false;
    wait.before->broken = true;
  }
  if (wait.preempted) {
    wait.runnable = wait.since;
    return wait;
  }
  wait.wake = FindWake(scheduling, wait);
  const Thread& row = trace.threads[thread];
  if (!wait.wake && number == 0 && row.creator != kNone<ThreadId> && wait.after &&
      row.start <= wait.after->range.start &&
      !OverlapsAny(scheduling.gaps, {row.start, wait.after->range.start})) {
    wait.wake = {row.start, kNoCpu, {thread, row.creator, kNoCpu, WakeKind::kCreated, Level::kThread}};
  }
  if (wait.wake) wait.runnable = std::max(wait.wake->ts, wait.since);
  return wait;
}

const WaitNote* FindWaitNote(const Trace& trace, const Wait& wait) {
  if (trace.wait_notes.empty() || (wait.before && wait.before->broken)) return nullptr;
  // The note has its own reading of the clock, so only the runs on either side tell which wait it is of.
  const auto note = std::ranges::upper_bound(
      trace.wait_notes, std::pair(wait.thread, wait.before ? wait.before->range.start : kNoTime), {},
      [](const WaitNote& each) { return std::pair(each.thread, each.since); });
  if (note == trace.wait_notes.end() || note->thread != wait.thread) return nullptr;
  return !wait.after || note->since < wait.after->range.start ? &*note : nullptr;
}

bool WasStopped(const Trace& trace, const Wait& wait) {
  if (wait.reason && trace.scheduling.wait_reasons[*wait.reason].name.starts_with("stopped")) return true;
  const WaitNote* note = FindWaitNote(trace, wait);
  return note != nullptr && note->object_kind == WaitNote::ObjectKind::kSignal;
}

bool WasThrottled(const Trace& trace, const Wait& wait) {
  const WaitNote* note = FindWaitNote(trace, wait);
  return note != nullptr && note->object_kind == WaitNote::ObjectKind::kCgroup;
}

WakeCause CauseOf(const Trace& trace, const Wait& wait) {
  if (!wait.wake) return {};
  // Whoever lets a stopped thread go on was not being waited for.
  if (WasStopped(trace, wait)) return Awaited(PathState::kSleep, Evidence::kStopped);
  const WakeAt& entry = *wait.wake;
  if (entry.wake.kind == WakeKind::kCreated && entry.wake.waker != ThreadId::kIdle) return {entry.wake.waker};
  if (entry.cpu == kNoCpu) return {};
  const Cpu& cpu = trace.scheduling.cpus[entry.cpu];
  // What the thread itself said that it awaited outranks whoever woke it.
  if (wait.reason && trace.scheduling.wait_reasons[*wait.reason].is_sleep)
    return Awaited(PathState::kSleep, Evidence::kWaitReason);
  const FenceWait* fence = FenceWaitAt(trace, wait.thread, entry.ts);
  WakeCause awaited;
  if (fence != nullptr && fence->job != kNone<GpuJobId>) {
    const Time ended = trace.gpu.jobs[fence->job].ended;
    if (ended >= fence->range.start && ended <= entry.ts)
      awaited = Awaited(PathState::kGpu, Evidence::kGpuJob, Index(fence->job));
  }
  const std::optional<size_t> interrupt = WakingInterrupt(cpu, entry);
  const ThreadId waker = entry.wake.waker;
  if (!interrupt && entry.wake.level == Level::kThread && waker != ThreadId::kIdle) {
    if (waker == wait.thread || waker == kNone<ThreadId>) return {};
    if (awaited.state == PathState::kUnknown && trace.threads[waker].in_kernel)
      awaited = DeliveredByWorker(cpu, entry.ts);
    awaited.waker = waker;
    return awaited;
  }
  if (awaited.state != PathState::kUnknown) return awaited;
  const WakeCause cause = interrupt ? CauseInInterrupt(trace, entry, *interrupt)
                                    : Awaited(PathState::kUnknown, Evidence::kUnnamedInterrupt);
  const bool is_specific = cause.state == PathState::kGpu || cause.state == PathState::kVsync;
  return fence != nullptr && !is_specific ? Awaited(PathState::kUnknown, Evidence::kUnknownFence) : cause;
}

void FindQueueStays(const Trace& trace, const Wait& wait, std::vector<QueueStay>& stays) {
  const CpuIndex next_cpu = wait.after ? wait.after->cpu : kNoCpu;
  stays.clear();
  bool placed = false;
  for (size_t row = wait.first_row; row < wait.end_row; ++row) {
    const WakeAt entry = trace.scheduling.WakeOf(wait.thread, row);
    if (entry.ts < wait.runnable || entry.wake.kind == WakeKind::kWoken ||
        entry.wake.to_cpu >= trace.scheduling.cpus.size())
      continue;
    if (entry.wake.kind == WakeKind::kMigrated) {
      stays.push_back({stays.empty() ? wait.runnable : entry.ts, entry.wake.to_cpu, false});
    } else if (entry.wake.kind == WakeKind::kMovedOff ? stays.empty() : !placed && !wait.preempted) {
      // A move before the thread was queued is only the choice of its queue.
      placed = entry.wake.kind != WakeKind::kMovedOff;
      stays.assign(1, {wait.runnable, entry.wake.to_cpu, false});
    }
  }
  if (!stays.empty()) return;
  if (wait.preempted) {
    stays.push_back({wait.runnable, wait.before->cpu, wait.after && next_cpu != wait.before->cpu});
  } else {
    stays.push_back({wait.runnable, next_cpu, wait.wake->wake.to_cpu != next_cpu});
  }
}

ThreadId WhoReadied(const Trace& trace, ThreadId thread, Time ts) {
  constexpr int kPreemptionsFollowed = 64;
  size_t number = trace.scheduling.RunsThrough(thread, ts);
  for (int step = 0; step < kPreemptionsFollowed && number > 0; ++step) {
    const Wait wait = WaitBefore(trace, thread, --number);
    if (!wait.preempted) return CauseOf(trace, wait).waker;
  }
  return kNone<ThreadId>;
}

Duration IdleTimeWithin(const Cpu& cpu, TimeRange range) {
  if (OverlapsAny(cpu.gaps, range)) return 0;
  Duration idle = 0;
  for (size_t number = cpu.RunNumberAt(range.start); number < cpu.RunCount(); ++number) {
    const Run run = cpu.RunAt(number);
    if (run.range.start >= range.end) break;
    if (run.thread == ThreadId::kIdle && !run.broken)
      idle += std::max<Duration>(0, run.range.ClippedTo(range).length());
  }
  return idle;
}

std::optional<CpuIndex> FindIdleCpu(const Trace& trace, TimeRange range, CpuIndex except) {
  for (const Cpu& cpu : trace.scheduling.cpus) {
    if (cpu.index != except && IdleTimeWithin(cpu, range) > range.length() / 2) return cpu.index;
  }
  return std::nullopt;
}

}  // namespace stallscope
