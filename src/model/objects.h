// What a system says of its graphics objects beyond the work that they do: who owns which, when each came and
// went, where its memory lay, and which of the kernel's functions ran. Most traces have none of it.
#pragma once

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "model/trace.h"

namespace stallscope {

enum class ObjectId : uint32_t {};

inline constexpr uint32_t kNoNumber = UINT32_MAX;

// One lifetime: a reused handle gets a new row. One that the trace only mentions has little but its handle.
struct GpuObject {
  enum class Kind : uint8_t {
    kAdapter,
    kSegment,     // A stretch of an adapter's memory.
    kAllocation,  // The memory itself, which devices may share.
    kDevice,
    kDeviceAllocation,  // One device's use of an allocation.
    kContext,
  };

  Kind kind;
  uint64_t handle = 0;
  uint64_t alias = 0;  // Another handle by which events name it.
  Time created = kNoTime;
  Time destroyed = kNoTime;
  uint64_t size = 0;
  ObjectId adapter = kNone<ObjectId>;
  ObjectId device = kNone<ObjectId>;
  ObjectId allocation = kNone<ObjectId>;  // Of a device allocation.
  ProcessId process = kNone<ProcessId>;
  uint32_t number = kNoNumber;  // An adapter's or a context's row in Gpu; a segment's own number.
  uint32_t width = 0;
  uint32_t height = 0;
};

struct ObjectChange {
  enum class Kind : uint8_t {
    kCreated,
    kDestroyed,
    kListed,  // It existed when the recorder asked.
    kTerminated,
    kFaulted,
    kMarkedForEviction,
    kPagedIn,  // With the next, up to kDiscarded, these give a segment and an offset.
    kTransferred,
    kFilled,
    kDiscarded,
    kEvicted,
  };

  Time ts = 0;
  uint64_t offset = 0;
  ObjectId object = kNone<ObjectId>;
  ThreadId thread = kNone<ThreadId>;
  GpuPacketId packet = kNone<GpuPacketId>;  // The paging packet that carried it out.
  uint32_t segment = kNoNumber;
  uint16_t event_id = 0;  // As EventType::id.
  Kind kind = Kind::kCreated;
};

// A packet's commands use a device allocation.
struct AllocationUse {
  Time ts = 0;
  ObjectId allocation = kNone<ObjectId>;
  GpuPacketId packet = kNone<GpuPacketId>;  // kNone: its buffer was never submitted.
  ThreadId thread = kNone<ThreadId>;
  bool writes = false;
};

struct PacketFacts {
  uint64_t address = 0;
  uint64_t dma_buffer = 0;
  uint64_t dma_size = 0;
  uint32_t allocation_count = 0;
  uint32_t patch_count = 0;
};

struct JobFacts {
  uint64_t submission = 0;    // The engine's own number for it.
  Time cleaned_up = kNoTime;  // In the DPC after its interrupt.
};

struct FlipFacts {
  uint64_t address = 0;
  uint32_t segment = kNoNumber;
  uint32_t present_id = kNoNumber;
  uint32_t frame_number = kNoNumber;
};

// From `ts` on, so much is resident in a segment, or is used by a process.
struct MemoryLevel {
  Time ts = 0;
  uint64_t bytes = 0;
  ObjectId adapter = kNone<ObjectId>;
  ObjectId segment = kNone<ObjectId>;
  ProcessId process = kNone<ProcessId>;
  bool is_local = true;  // For a process: the adapter's own memory, and not the system's.
};

// A function of the graphics kernel or its driver. These are not zones: no program chose to mark them, so
// frames and critical paths ignore them.
struct ProfiledCall {
  TimeRange range;  // Of no length if it is partial.
  ThreadId thread = kNone<ThreadId>;
  uint32_t function = 0;
  CpuIndex cpu = 0;  // Where it began. The idle thread's calls nest on each CPU apart.
  uint16_t depth = 0;
  bool partial = false;  // Its start or its stop is not in the trace, or events between them were lost.
};

struct ModuleVersion {
  StringId version{};
  StringId description{};
  StringId company{};
};

struct Objects {
  Table<ObjectId, GpuObject> all;
  std::vector<ObjectChange> changes;  // This and the next three are sorted by time.
  std::vector<AllocationUse> uses;
  std::vector<MemoryLevel> memory;
  std::vector<ProfiledCall> calls;  // Outer before inner.
  std::map<uint32_t, StringId> function_names;
  // By their rows in Gpu. Each may end early.
  std::vector<PacketFacts> packets;
  std::vector<JobFacts> jobs;
  std::vector<FlipFacts> flips;
  std::map<ObjectId, bool> segment_is_local;
  // By an image's process, base and time of loading.
  std::map<std::tuple<ProcessId, uint64_t, Time>, ModuleVersion> module_versions;
};

// Empty if the trace describes none.
const Objects& ObjectsOf(const Trace& trace);

// The name that the trace gives it, or else "Function 4013".
std::string ProfiledFunctionName(const Trace& trace, uint32_t function);

}  // namespace stallscope
