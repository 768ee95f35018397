#include "analysis/waits/blocking.h"

#include "analysis/waits/wait_stacks.h"

namespace stallscope {
namespace {

// Where a thread was when it was held back is chance, and the GPU is waited for in all manner of calls.
bool OutranksTheCall(WaitKind kind) {
  using enum WaitKind;
  return kind == kStopped || kind == kThrottled || kind == kGpu || kind == kDisplay;
}

}  // namespace

Blocking BlockingReader::Read(const Wait& wait) {
  Blocking blocking{wait};
  blocking.note = FindWaitNote(trace_, wait);
  blocking.walk = FindBlockingWalk(trace_, wait);
  if (wait.known_since == kMaxTime) return blocking;
  blocking.cause = CauseOf(trace_, wait);
  blocking.kind = blocking.cause.kind;
  blocking.inferred = blocking.cause.inferred || !wait.is_whole;
  if (const StackWalk* walk = blocking.walk)
    blocking.call = calls_.Find(trace_.ProcessOf(wait.thread, walk->ts), walk->stack, walk->ts);
  if (blocking.call && wait.preempted && blocking.call->kind != WaitKind::kYield) blocking.call.reset();
  const bool is_new = wait.wake && wait.wake->wake.kind == WakeKind::kCreated;
  if (!blocking.call || is_new || OutranksTheCall(blocking.kind)) return blocking;
  // Locks, files and page faults all wait by way of handles and futexes.
  const bool says_less = blocking.call->kind == WaitKind::kThread &&
                         (blocking.kind == WaitKind::kLock || IsForMemory(blocking.kind));
  if (!says_less) blocking.kind = blocking.call->kind;
  blocking.inferred = !wait.is_whole;
  return blocking;
}

const StackWalk* FindUnblockingWalk(const Trace& trace, const Blocking& blocking) {
  return blocking.cause.waker == kNone<ThreadId> ? nullptr : FindWakingWalk(trace, blocking.wait);
}

}  // namespace stallscope
