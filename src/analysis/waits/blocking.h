// All that the trace tells of one wait, its stack included.
#pragma once

#include <optional>

#include "analysis/waits/blocking_calls.h"
#include "analysis/waits/waits.h"

namespace stallscope {

struct Blocking {
  Wait wait;
  WakeCause cause;
  WaitKind kind = WaitKind::kUnknown;
  bool inferred = false;            // The kind rests on other waits, or events of this one are missing.
  const StackWalk* walk = nullptr;  // Where it blocked.
  std::optional<BlockingCall> call;
  const WaitNote* note = nullptr;  // With its system call and its object.
};

// One serves one process, on one thread.
class BlockingReader {
 public:
  explicit BlockingReader(const Trace& trace) : trace_(trace), calls_(trace) {}

  Blocking Read(const Wait& wait);
  // The wait before the thread's run `number`, as WaitBefore counts.
  Blocking Before(ThreadId thread, size_t number) { return Read(WaitBefore(trace_, thread, number)); }

 private:
  const Trace& trace_;
  BlockingCalls calls_;
};

// Where the waker was; null if no thread woke it, or no stack was taken.
const StackWalk* FindUnblockingWalk(const Trace& trace, const Blocking& blocking);

}  // namespace stallscope
