// What each CPU did, and the same rows again by thread. A switch or a wake-up costs 24 bytes, its
// index entry included. Every lookup by time is one binary search.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "base/time.h"
#include "model/ids.h"
#include "model/timed_rows.h"

namespace stallscope {

// Higher runs first, whichever system recorded it. Trace::SystemPriority gives the system's number.
using Priority = uint8_t;
inline constexpr Priority kNoPriority = UINT8_MAX;

// The last two are in no file. Where switches are missing, the import puts such a pair of rows around each
// stretch in which no other event shows who had the CPU. They are never a Run's `closing`.
enum class LeaveState : uint8_t {
  kRunnable,
  kWaiting,
  kExited,
  kLastSeen,   // `prev` and `next` are both the thread that had the CPU until here, and perhaps longer.
  kFirstSeen,  // `next` had the CPU from here on, and perhaps sooner. `prev` is kNone.
};

struct Switch {
  ThreadId prev;
  ThreadId next;  // kNone where a compact record leaves it to a switch that is not in the file.
  Priority prev_priority;
  Priority next_priority;
  LeaveState prev_state;
  uint8_t wait_reason;  // Into Scheduling::wait_reasons, when prev_state is kWaiting.

  bool is_recorded() const { return prev_state < LeaveState::kLastSeen; }
};

struct WaitReason {
  std::string name;
  bool is_sleep = false;        // The thread asked for time to pass.
  bool is_in_mid_work = false;  // Not how a kernel worker waits for its next task.
};

enum class WakeKind : uint8_t {
  kWoken,     // Logged where the wake-up was made.
  kQueued,    // The thread reached `to_cpu`'s run queue; it may be logged there, far from the waker.
  kCreated,   // A new thread reached `to_cpu`'s run queue.
  kMigrated,  // Moved to `to_cpu`'s run queue.
  kMovedOff,  // The other half of a migration: until now it was on `to_cpu`'s.
};

// What a CPU was executing. Deferred is a DPC or a softirq.
enum class Level : uint8_t { kThread, kDeferred, kHardware };

struct Wake {
  ThreadId target;
  ThreadId waker;   // Merely the interrupted thread unless `level` is kThread.
  CpuIndex to_cpu;  // For kWoken only a hint, since the run queue is chosen later; or kNoCpu.
  WakeKind kind;
  Level level;
};

struct InterruptSource {
  enum class Origin : uint8_t { kDevice, kTimer, kOther };

  Level level = Level::kHardware;
  Origin origin = Origin::kDevice;
  uint64_t routine = 0;  // Its code's address, where that is all the event gives.
  std::string name;
};

// Interrupts nest, at most kMaxInterruptDepth deep. The row's time is its start.
struct Interrupt {
  static constexpr uint32_t kOutermost = UINT32_MAX;
  Time end;
  uint32_t source;  // Into Cpu::interrupt_sources.
  uint32_t parent;  // The row that this one interrupted, or kOutermost.
};
inline constexpr size_t kMaxInterruptDepth = 16;

// Something that threads wait for was delivered on this CPU.
struct Delivery {
  enum class Kind : uint8_t { kGpuJob, kVsync, kDisk, kOtherFence, kFlip };
  Kind kind;
  uint32_t id;                // A GpuJobId, a DisplayId, a DiskRequestId or a FlipId.
  bool in_interrupt = false;  // Its own event says so, whether or not the trace has that interrupt.
};

// One stretch of a CPU between two switches.
struct Run {
  TimeRange range;
  ThreadId thread = kNone<ThreadId>;
  CpuIndex cpu = kNoCpu;
  Priority priority = kNoPriority;
  bool switched_in = false;  // False: it was already running when the data begins, or the run is broken.
  bool broken = false;       // Switches are missing: `thread` ran before it, and nothing shows who ran in it.
  const Switch* closing = nullptr;  // How it left the CPU; null if that is not known.
  Time earliest_start = kNoTime;    // Before range.start only if the switch-in is missing.
};

struct Cpu {
  CpuIndex index = 0;
  TimedRows<Switch> switches;
  std::vector<uint32_t> inferred_rows;  // Those of `switches` that are not recorded, in order.
  TimedRows<Wake> wakes;
  TimedRows<Interrupt> interrupts;
  TimedRows<Delivery> deliveries;
  std::vector<InterruptSource> interrupt_sources;
  TimeRange covered;            // Where the switches tell what ran. Empty without switches.
  std::vector<TimeRange> gaps;  // Where the file reports a loss; sorted and disjoint.
  // Where the trace describes its cores: how much this one can do, on a scale of the system's own, and its
  // highest frequency.
  uint32_t capacity = 0;
  uint32_t top_kilohertz = 0;

  // Run n ends at switch n, so run 0 comes before the first switch. Idle time is a run too.
  size_t RunCount() const { return switches.empty() ? 0 : switches.size() + 1; }
  Run RunAt(size_t number) const;
  // Two parts of RunAt, for passes over all runs.
  TimeRange RangeOfRun(size_t number) const {
    return {number == 0 ? covered.start : switches.ts[number - 1],
            number < switches.size() ? switches.ts[number] : covered.end};
  }
  ThreadId ThreadOfRun(size_t number) const {
    return number == 0 ? switches.rows[0].prev : switches.rows[number - 1].next;
  }
  size_t RunNumberAt(Time ts) const { return switches.CountThrough(ts); }
  bool IsBroken(size_t number) const {
    return number > 0 && switches.rows[number - 1].prev_state == LeaveState::kLastSeen;
  }

  // As the file has them, with nothing inferred: from its nth switch to its next. Such a run is broken, all
  // of it, if that names another thread as leaving.
  size_t RecordedCount() const { return switches.size() - inferred_rows.size(); }
  Run RecordedRunAfter(size_t nth) const;

  // The innermost interrupt in progress at `ts`, both of its ends included.
  std::optional<size_t> InterruptAt(Time ts) const;
  // Appends, in time order, the stretches of `range` spent in interrupts, each with the innermost one.
  struct InterruptPiece {
    TimeRange range;
    uint32_t source;
  };
  void AppendInterruptPieces(TimeRange range, std::vector<InterruptPiece>& pieces) const;
};

// Sorts ranges and joins those that touch.
void JoinRanges(std::vector<TimeRange>& ranges);
// The first of some sorted, disjoint ranges that ends after `ts`.
std::vector<TimeRange>::const_iterator FirstEndingAfter(const std::vector<TimeRange>& ranges, Time ts);
bool OverlapsAny(const std::vector<TimeRange>& ranges, TimeRange range);

// For each thread, which rows of which CPUs are its own, in time order.
class ThreadIndex {
 public:
  struct Entry {
    CpuIndex cpu;
    uint32_t row;
  };

  // Makes room for `first.back()` entries, none of which goes beyond `highest` in either part.
  void Allocate(Entry highest);
  void Set(size_t place, Entry entry) {
    const uint64_t both = uint64_t{entry.row} << cpu_bits_ | entry.cpu;
    low_[place] = static_cast<uint32_t>(both);
    if (high_) high_[place] = static_cast<uint16_t>(both >> 32);
  }
  Entry operator[](size_t place) const {
    const uint64_t both = low_[place] | (high_ ? uint64_t{high_[place]} << 32 : 0);
    return {static_cast<CpuIndex>(both & cpu_mask_), static_cast<uint32_t>(both >> cpu_bits_)};
  }
  const void* AddressOf(size_t place) const { return &low_[place]; }

  size_t size() const { return low_.size(); }
  bool empty() const { return low_.empty(); }
  size_t Count(ThreadId thread) const { return first[Index(thread) + 1] - first[Index(thread)]; }
  Entry Of(ThreadId thread, size_t number) const { return (*this)[first[Index(thread)] + number]; }

  std::vector<size_t> first;  // By thread, with one more at the end.

 private:
  // A row's number lies above its CPU's. Nearly always, the two fit in four bytes.
  uint64_t cpu_mask_ = 0;
  int cpu_bits_ = 0;
  std::unique_ptr<uint16_t[]> high_;
  Column<uint32_t> low_;
};

struct WakeAt {
  Time ts;
  CpuIndex cpu;  // Where it was logged.
  Wake wake;
};

struct Scheduling {
  std::vector<Cpu> cpus;
  std::vector<WaitReason> wait_reasons;
  std::vector<TimeRange> gaps;   // Of all CPUs together; sorted and disjoint.
  Time all_cpus_from = kNoTime;  // The latest start of any CPU's switches.
  // Before this, a ring that was full had dropped some CPU's events. A CPU that merely idled does not count.
  Time rings_whole_from = kNoTime;
  // The idle thread has no entries.
  ThreadIndex runs_by_thread;
  ThreadIndex wakes_by_thread;

  size_t RunCount(ThreadId thread) const { return runs_by_thread.Count(thread); }
  Run RunOf(ThreadId thread, size_t number) const;
  // How many of the thread's runs start at or before `ts`.
  size_t RunsThrough(ThreadId thread, Time ts) const;

  size_t WakeCount(ThreadId thread) const { return wakes_by_thread.Count(thread); }
  WakeAt WakeOf(ThreadId thread, size_t number) const;
  size_t WakesThrough(ThreadId thread, Time ts) const;

  // A thread's rows lie far apart in the CPUs' tables, so a pass over them asks for each a little ahead.
  // `number` may be past the last.
  void PrefetchRun(ThreadId thread, size_t number, bool with_switches = true) const;
  void PrefetchWake(ThreadId thread, size_t number) const;

  uint64_t SwitchCount() const;  // Of those that are recorded.
};

// A walk calls these several times for each step, and mostly reads only a part of what they give.

inline Run Cpu::RunAt(size_t number) const {
  Run run{.range = covered, .cpu = index, .earliest_start = covered.start};
  if (number < switches.size()) {
    const Switch& closing = switches.rows[number];
    if (closing.is_recorded()) run.closing = &closing;
    run.range.end = switches.ts[number];
    run.thread = closing.prev;
    run.priority = closing.prev_priority;
  }
  if (number > 0) {
    const Switch& opening = switches.rows[number - 1];
    run.broken = IsBroken(number);
    run.range.start = switches.ts[number - 1];
    run.earliest_start = switches.ts[number - (opening.prev_state == LeaveState::kFirstSeen ? 2 : 1)];
    run.thread = opening.next;
    run.priority = opening.next_priority;
    run.switched_in = !run.broken;
  }
  return run;
}

inline Run Scheduling::RunOf(ThreadId thread, size_t number) const {
  const auto [cpu, row] = runs_by_thread.Of(thread, number);
  return cpus[cpu].RunAt(row);
}

inline WakeAt Scheduling::WakeOf(ThreadId thread, size_t number) const {
  const auto [index, row] = wakes_by_thread.Of(thread, number);
  const Cpu& cpu = cpus[index];
  return {cpu.wakes.ts[row], cpu.index, cpu.wakes.rows[row]};
}

inline void Scheduling::PrefetchRun(ThreadId thread, size_t number, bool with_switches) const {
  if (number >= RunCount(thread)) return;
  const auto [cpu, row] = runs_by_thread.Of(thread, number);
  for (const size_t each : {row - std::min(row, 1U), row}) {
    Prefetch(cpus[cpu].switches.ts.begin() + each);
    if (with_switches) Prefetch(cpus[cpu].switches.rows.begin() + each);
  }
}

inline void Scheduling::PrefetchWake(ThreadId thread, size_t number) const {
  if (number >= WakeCount(thread)) return;
  const auto [cpu, row] = wakes_by_thread.Of(thread, number);
  Prefetch(&cpus[cpu].wakes.ts[row]);
  Prefetch(&cpus[cpu].wakes.rows[row]);
}

}  // namespace stallscope
