// A whole capture. Import fills it; after that it never changes, so any thread may read it.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/problems.h"
#include "model/disk.h"
#include "model/events.h"
#include "model/gpu.h"
#include "model/handovers.h"
#include "model/reported_frames.h"
#include "model/scheduling.h"
#include "model/stacks.h"
#include "model/string_pool.h"
#include "model/tasks.h"
#include "model/zones.h"

namespace stallscope {

class FoundSymbols;
struct Objects;
struct Sockets;

// A kind of data that a trace can lack.
enum class Data : uint8_t { kSwitches, kWakeUps, kInterrupts, kZones, kGpuJobs, kVsyncs, kOther };

struct Missing {
  Data data;
  std::string what;
  std::string why;
  std::string fix;  // How to record it.

  std::string Text() const { return what + ": " + why + "; " + fix + "."; }
};

struct SourceFile {
  std::string name;
  uint64_t events = 0;
  TimeRange range;
};

struct TraceInfo {
  std::string format;
  std::string os_build;
  uint32_t pointer_size = 0;
  uint64_t events = 0;
  uint64_t lost_events = 0;
  uint64_t lost_buffers = 0;
  uint64_t lost_by_recorder = 0;         // Those of lost_events that are samples, markers or input.
  uint32_t recording_version = 0;        // Zero unless Stallscope recorded it.
  int32_t target_pid = kUnknownId;       // What the recorder launched or attached to.
  std::optional<int64_t> target_status;  // With which it ended by itself, where the trace says.
  TimeRange range;                       // From the first event to the last, which is at range.end itself.
  std::vector<SourceFile> files;
  TimeRange part = kAllTime;       // Events outside it were not loaded.
  Duration skipped = 0;            // From the files' first event to the start of `range`.
  bool stacks_name_events = true;  // False where only its time ties a stack to its event.
  // The system's number for a priority is priority_origin + priority_step * Priority.
  int priority_origin = 0;
  int priority_step = 1;

  // What people's times count from: the files' first event.
  Time origin() const { return range.start - skipped; }
};

struct Trace {
  TraceInfo info;
  Problems problems;
  std::vector<Missing> missing;
  StringPool strings;

  Table<ProcessId, Process> processes;
  Table<ThreadId, Thread> threads;
  std::multimap<int32_t, ThreadId> threads_by_tid;          // Each number's lifetimes, oldest first.
  std::vector<Image> images;                                // Sorted by process and base.
  Table<SymbolTableId, std::vector<Symbol>> symbol_tables;  // Each sorted by offset.
  std::vector<Parting> partings;                            // Sorted by time.
  std::vector<FocusChange> focus_changes;
  std::vector<InputEvent> input;  // Sorted by time.

  Scheduling scheduling;
  Zones zones;
  std::vector<Zone> async_zones;  // Those that belong to no thread's nesting.
  std::vector<Mark> marks;        // This and the next three are sorted by time.
  std::vector<CounterValue> counters;
  std::vector<Sample> samples;
  std::vector<StackWalk> stack_walks;
  std::vector<WaitNote> wait_notes;  // Sorted by thread, and then by time.
  StackTree stacks;
  Table<DiskRequestId, DiskRequest> disk_requests;
  Gpu gpu;
  std::vector<ReportedFrame> reported_frames;  // In any order.
  std::vector<LoopTask> loop_tasks;            // Sorted by thread, and then by time.
  Handovers handovers;
  std::shared_ptr<const Objects> objects;  // Null if the trace describes none.
  std::shared_ptr<const Sockets> sockets;  // Null unless their reads and writes were recorded.
  // The one part that changes: names that are found after the load. It has a lock of its own.
  std::shared_ptr<FoundSymbols> found_symbols;

  std::vector<std::unique_ptr<const EventSource>> event_sources;

  // The thread that had the number `tid` at `ts`, or else the first that had it.
  std::optional<ThreadId> FindThread(int32_t tid, Time ts) const;
  // These take kNone, and give kUnknownId for what the trace does not say.
  int32_t TidOf(ThreadId thread) const;
  int32_t PidOf(ThreadId thread) const;
  int32_t PidOf(ProcessId process) const;
  ProcessId ProcessOf(ThreadId thread, Time at) const;
  bool IsRecorder(ThreadId thread) const;
  // Never empty: a thread without a name goes by its process and number.
  std::string ThreadName(ThreadId thread, Time at = kMaxTime) const;
  std::string ProcessName(ProcessId process) const;
  std::string_view ZoneName(ZoneId zone) const;  // Empty for kNone.
  // "module!function" or "module+0x1a0", looking in the process and then in the kernel; or the bare address.
  std::string DescribeAddress(ProcessId process, uint64_t address, Time at) const;
  const Image* FindImage(ProcessId process, uint64_t address, Time at) const;

  int SystemPriority(Priority priority) const { return info.priority_origin + info.priority_step * priority; }
  const Missing* FindMissing(Data data) const;
};

}  // namespace stallscope
