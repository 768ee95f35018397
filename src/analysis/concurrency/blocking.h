// Why a thread was off the CPU. docs/concurrency.md has the rules.
#pragma once

#include <optional>
#include <vector>

#include "analysis/concurrency/blocking_calls.h"
#include "analysis/waits/waits.h"

namespace stallscope::concurrency {

struct Blocking {
  Wait wait;
  WakeCause cause;
  State state = State::kUnknown;
  // Before this the thread may have run unseen. kMaxTime if that is so of the whole wait.
  Time known_since = kNoTime;
  const StackWalk* walk = nullptr;  // Where it blocked.
  std::optional<BlockingCall> call;
};

// One serves one process, on one thread.
class BlockingReader {
 public:
  explicit BlockingReader(const Trace& trace);

  // The wait before the thread's run `number`, as WaitBefore counts.
  Blocking Before(ThreadId thread, size_t number);

 private:
  State Classify(const Blocking& blocking) const;

  const Trace& trace_;
  std::vector<State> by_reason_;
  BlockingCalls calls_;
};

// Where the waker was; null if no thread woke it, or no stack was taken.
const StackWalk* FindUnblockingWalk(const Trace& trace, const Blocking& blocking);

// The thread that got the core of a preempted one; kNone if none did.
ThreadId PreemptorOf(const Blocking& blocking);

}  // namespace stallscope::concurrency
