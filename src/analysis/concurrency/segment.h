// All that is known of one segment of a thread's states, or of one GPU job.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/concurrency/activity.h"
#include "analysis/waits/blocking.h"

namespace stallscope::concurrency {

// Texts hold names from the trace as they are.
struct Segment {
  ThreadId thread = kNone<ThreadId>;
  TimeRange range;
  State state = State::kUnknown;
  CpuIndex cpu = kNoCpu;            // Where it ran, or lost its core.
  Priority priority = kNoPriority;  // While it ran.
  Blocking blocking;  // Unless it ran. What follows is set only if that wait explains this segment.
  std::string wait_reason;
  std::string call;  // The known blocking function in its stack.
  ThreadId waker = kNone<ThreadId>;
  ThreadId preemptor = kNone<ThreadId>;
  Time woken = kNoTime;
  Time resumed = kNoTime;
  const StackWalk* walk = nullptr;
  const StackWalk* unblocking_walk = nullptr;
};

// The wait that a segment other than an execution is part of.
Blocking BlockingAt(const Trace& trace, ThreadId thread, TimeRange segment, BlockingReader& reader);

Segment ReadSegment(const Trace& trace, const ThreadActivity& thread, size_t index, BlockingReader& reader);

// The thread's sample in `range` that is nearest to `ts`, or null.
const Sample* NearestSample(const Trace& trace, ThreadId thread, TimeRange range, Time ts);

// Innermost first, and at most 256 frames.
std::vector<uint64_t> AddressesOf(const Trace& trace, StackId stack);
std::vector<std::string> NameFrames(const Trace& trace, ThreadId thread,
                                    const std::vector<uint64_t>& addresses, Time at);

struct JobTimes {
  std::optional<Duration> before_hardware;  // From its submission until it entered the hardware queue.
  std::optional<Duration> in_hardware;      // From then until it ended: the next two together.
  std::optional<Duration> waiting;
  std::optional<Duration> processing;
};
JobTimes TimesOf(const GpuJob& job);

}  // namespace stallscope::concurrency
