#include "analysis/concurrency/blocking.h"

#include <cstdlib>

#include "analysis/waits/wait_stacks.h"

namespace stallscope::concurrency {
namespace {

// The reasons that tell what was awaited. "Executive" and Linux's letters may be anything.
State StateOfReason(const WaitReason& reason) {
  const auto is_one_of = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::find(names, reason.name) != names.end();
  };
  if (reason.is_sleep) return State::kSleep;
  if (reason.name == "WrUserRequest") return State::kUi;
  if (is_one_of({"FreePage", "PageIn", "PoolAllocation", "WrFreePage", "WrPageIn", "WrPoolAllocation",
                 "WrVirtualMemory", "WrPageOut", "WrProcessInSwap", "WrPhysicalFault"}))
    return State::kMemory;
  if (is_one_of({"UserRequest", "WrEventPair", "WrQueue", "WrLpcReceive", "WrLpcReply", "WrRendezvous",
                 "WrKeyedEvent", "WrResource", "WrPushLock", "WrMutex", "WrFastMutex", "WrGuardedMutex",
                 "WrRundown", "WrAlertByThreadId"}))
    return State::kSynchronization;
  return State::kUnknown;
}

// A thread may have woken, run and blocked again wherever events are missing.
Time KnownSince(const Scheduling& scheduling, const Wait& wait) {
  if (wait.after ? !wait.after->switched_in : !wait.before && !wait.wake) return kMaxTime;
  Time known = std::max(wait.since, scheduling.rings_whole_from);
  if (!wait.before && wait.after) known = std::max(known, scheduling.cpus[wait.after->cpu].covered.start);
  const auto gap = std::ranges::lower_bound(scheduling.gaps, wait.after ? wait.after->range.start : kMaxTime,
                                            {}, &TimeRange::start);
  if (gap != scheduling.gaps.begin()) known = std::max(known, std::prev(gap)->end);
  if (wait.before && wait.before->broken) known = std::max(known, wait.wake ? wait.runnable : kMaxTime);
  return known > wait.since && known > wait.runnable ? kMaxTime : known;
}

}  // namespace

BlockingReader::BlockingReader(const Trace& trace) : trace_(trace), calls_(trace) {
  for (const WaitReason& reason : trace.scheduling.wait_reasons) by_reason_.push_back(StateOfReason(reason));
}

Blocking BlockingReader::Before(ThreadId thread, size_t number) {
  Blocking blocking{WaitBefore(trace_, thread, number)};
  Wait& wait = blocking.wait;
  blocking.known_since = KnownSince(trace_.scheduling, wait);
  if (blocking.known_since == kMaxTime) return blocking;
  // How it left the CPU says nothing of a later wait.
  if (blocking.known_since > wait.since) {
    wait.reason.reset();
    wait.before.reset();
  }
  blocking.cause = CauseOf(trace_, wait);
  blocking.walk = FindBlockingWalk(trace_, wait);
  if (const StackWalk* walk = blocking.walk)
    blocking.call = calls_.Find(trace_.ProcessOf(thread, walk->ts), walk->stack, walk->ts);
  if (blocking.call && wait.preempted && !blocking.call->yields) blocking.call.reset();
  blocking.state = Classify(blocking);
  return blocking;
}

State BlockingReader::Classify(const Blocking& blocking) const {
  const Wait& wait = blocking.wait;
  const WakeCause& cause = blocking.cause;
  if (wait.preempted) return blocking.call ? State::kSleep : State::kPreemption;
  if (wait.wake && wait.wake->wake.kind == WakeKind::kCreated) return State::kUnknown;
  if (cause.state == PathState::kGpu || cause.state == PathState::kVsync) return State::kGpu;
  if (blocking.call) return blocking.call->state;
  if (const WaitNote* note = FindWaitNote(trace_, wait);
      note != nullptr && cause.state != PathState::kSleep) {
    using enum WaitNote::ObjectKind;
    if (note->object_kind == kLock) return State::kSynchronization;
    if (note->object_kind == kFile || note->object_kind == kSocket || note->object_kind == kPipe)
      return State::kIo;
  }
  const State by_reason = wait.reason ? by_reason_[*wait.reason] : State::kUnknown;
  // Threads also wait on handles for I/O and timers, so there the waker knows better.
  if (by_reason != State::kUnknown && by_reason != State::kSynchronization) return by_reason;
  if (cause.state == PathState::kIo) return State::kIo;
  if (cause.state == PathState::kSleep) return State::kSleep;
  // A kernel worker wakes a program to pass on all manner of things.
  if (cause.waker != kNone<ThreadId> &&
      (!trace_.threads[cause.waker].in_kernel || trace_.threads[wait.thread].in_kernel))
    return State::kSynchronization;
  return by_reason;
}

const StackWalk* FindUnblockingWalk(const Trace& trace, const Blocking& blocking) {
  return blocking.cause.waker == kNone<ThreadId> ? nullptr : FindWakingWalk(trace, blocking.wait);
}

ThreadId PreemptorOf(const Blocking& blocking) {
  const std::optional<Run>& before = blocking.wait.before;
  if (!blocking.wait.preempted || !before || before->closing->next == ThreadId::kIdle) return kNone<ThreadId>;
  return before->closing->next;
}

}  // namespace stallscope::concurrency
