// The critical path of an interval: what would have had to be shorter for it to end sooner.
//
// The walk goes backward from the interval's end, always along the dependency that arrived last.
// analysis/README.md has the rules. It costs a few binary searches for each segment.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "analysis/waits/states.h"
#include "base/result.h"
#include "model/trace.h"

namespace stallscope {

struct PathSegment {
  TimeRange range;
  PathState state = PathState::kUnknown;
  Evidence evidence = Evidence::kNone;
  CpuIndex cpu = kNoCpu;
  uint32_t detail = 0;
  // Who is charged: the core's holder for contention, the submitter for GPU states (kNone if not known).
  ThreadId thread = kNone<ThreadId>;
  ThreadId walked = kNone<ThreadId>;  // The thread that the walk is on: for contention, the one kept waiting.
  ZoneId zone = kNone<ZoneId>;        // The innermost zone of `thread`; of `walked` for GPU states.
  // For contention that is a priority inversion: the thread of higher priority that waits further on.
  ThreadId inverted_waiter = kNone<ThreadId>;
  Priority priority = kNoPriority;
  Priority walked_priority = kNoPriority;
  std::optional<uint8_t> wait_reason;
  bool core_inferred = false;  // `cpu` is where it ran next; no event names its run queue.
  // No event ties the flip to its request, or to this job; or says that the thread was throttled, or in a
  // file call.
  bool link_inferred = false;
  // From when a later thread of the path was blocked, waiting for `walked`. kNoTime on the last thread.
  Time awaited_since = kNoTime;
  WaitKind wait_kind = WaitKind::kUnknown;  // Where `walked` was blocked or throttled, as CauseOf tells it.
};

// A point where the path passes from one thread to another.
struct PathLink {
  enum class Kind : uint8_t {
    kReadied,
    kCreated,
    kRequested,  // `from` issued the disk request or the GPU job that `to` waited for.
    kTookCore,   // `to` got the core that `from` had.
  };

  Time ts = 0;
  Time resumed = 0;  // When `to` began to run: where an arrow from (`from`, `ts`) points.
  ThreadId from = kNone<ThreadId>;
  ThreadId to = kNone<ThreadId>;
  Kind kind = Kind::kReadied;
  WaitKind wait_kind = WaitKind::kUnknown;  // What `to` was woken from, as CauseOf tells it.
};

// A stretch of work that is passed on through sockets. A busy thread reads what came without being woken, so
// only the socket's own calls tell where such work was.
struct PathLeg {
  TimeRange range;
  ThreadId thread = kNone<ThreadId>;  // That had the work at the end. kNone if the trace does not show it.
  // If the work was with a peer: the thread that awaited it, and the ConnectionId.
  ThreadId waiter = kNone<ThreadId>;
  uint32_t connection = 0;
  bool is_shared = false;  // `thread` served others meanwhile, and so was also woken for them.

  bool operator==(const PathLeg&) const = default;
};

struct PathTarget {
  ThreadId thread = kNone<ThreadId>;
  TimeRange range;
  ZoneId zone = kNone<ZoneId>;
  // For a frame. With a present or a flip the walk starts there, and `thread` may be kNone.
  std::optional<size_t> frame;
  PresentId present = kNone<PresentId>;
  FlipId flip = kNone<FlipId>;
  // The walk goes to these only for as long as they are waited for, and then returns to the waiter.
  std::vector<ThreadId> self_timed;
  // For work that the thread does not wait for: the walk starts at this job, which is under way at the end.
  GpuJobId job = kNone<GpuJobId>;
  std::vector<PathLeg> legs;     // If there are any, they tile `range`, and the walk takes each by itself.
  bool stays_on_thread = false;  // As if all other threads were among `self_timed`.
  ProcessId command = kNone<ProcessId>;  // For a whole command: its first process.

  bool operator==(const PathTarget&) const = default;
};

struct CriticalPath {
  PathTarget target;
  std::vector<PathSegment> segments;  // In time order. They tile target.range exactly.
  std::vector<PathLink> links;        // In time order.
};

PathTarget TargetOf(const Trace& trace, ZoneId zone);

// Names some that there are.
Error NoSuchZone(const Trace& trace, std::string_view name);

// The `nth` zone of that name by start, from 0; without `nth`, the longest that has both its ends.
Result<PathTarget> FindZoneTarget(const Trace& trace, std::string_view name, std::optional<size_t> nth);

CriticalPath FindCriticalPath(const Trace& trace, const PathTarget& target);

// What the thread itself did, on a path or not. Tiles `range` as a path does. Where many threads held
// its core in one wait, the time is shared out among a sample of them.
std::vector<PathSegment> FindOwnStates(const Trace& trace, ThreadId thread, TimeRange range);

}  // namespace stallscope
