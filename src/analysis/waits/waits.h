// One stretch that a thread spent off the CPU: when it became runnable, what made it so, and where it queued.
#pragma once

#include <optional>
#include <vector>

#include "analysis/path/critical_path.h"

namespace stallscope {

struct Wait {
  ThreadId thread = kNone<ThreadId>;
  std::optional<Run> before;
  std::optional<Run> after;
  Time since = kNoTime;     // When it was last known to run; kNoTime if never.
  Time runnable = kNoTime;  // kNoTime if the trace does not say.
  std::optional<uint8_t> reason;
  bool preempted = false;
  std::optional<WakeAt> wake;  // May lie just before `since`: a wake-up can overtake the switch-out.
  size_t first_row = 0;        // The thread's wake rows from the start of `before` to that of `after`.
  size_t end_row = 0;
};

// The wait before the thread's run `number`. With the number of its runs: the wait after the last.
Wait WaitBefore(const Trace& trace, ThreadId thread, size_t number);

// The run, marked as broken also if the thread is seen elsewhere before it ends.
Run CheckedRun(const Trace& trace, ThreadId thread, size_t number);

// What the recorder noted of it, or null.
const WaitNote* FindWaitNote(const Trace& trace, const Wait& wait);
// By a signal.
bool WasStopped(const Trace& trace, const Wait& wait);
// Once runnable, it was held back by its cgroup's CPU quota.
bool WasThrottled(const Trace& trace, const Wait& wait);

struct WakeCause {
  ThreadId waker = kNone<ThreadId>;  // If a thread did it.
  // What was awaited. With a waker, only if that thread merely passed on a fence, a vsync or a completion.
  PathState state = PathState::kUnknown;
  Evidence evidence = Evidence::kNoWaker;
  uint32_t detail = 0;
};
// Never names a thread that was merely interrupted.
WakeCause CauseOf(const Trace& trace, const Wait& wait);

struct QueueStay {
  Time since;
  CpuIndex cpu;  // kNoCpu if not known.
  bool inferred;
};
// The run queues that it was on from `wait.runnable`, in order.
void FindQueueStays(const Trace& trace, const Wait& wait, std::vector<QueueStay>& stays);

// Who readied the thread for the run that it is in at `ts`; kNone if no thread did.
ThreadId WhoReadied(const Trace& trace, ThreadId thread, Time ts);

Duration IdleTimeWithin(const Cpu& cpu, TimeRange range);
// A CPU other than `except` that was idle for most of `range`.
std::optional<CpuIndex> FindIdleCpu(const Trace& trace, TimeRange range, CpuIndex except);

}  // namespace stallscope
