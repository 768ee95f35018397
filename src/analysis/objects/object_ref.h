// One name for anything that the Object Viewer shows, whichever table of the model holds it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/objects.h"

namespace stallscope {

struct ObjectRef {
  enum class Kind : uint8_t {
    kAdapter,
    kQueue,
    kDisplay,
    kProcess,  // May be kNone, which stands for all that the trace does not name.
    kContext,
    kPacket,
    kJob,
    kFlip,
    kObject,  // A row of Objects::all that Gpu has no row for.
  };

  Kind kind = Kind::kObject;
  uint32_t id = 0;

  template <typename Id>
  Id As() const {
    return static_cast<Id>(id);
  }
  // Whether it is drawn in a queue of the timeline.
  bool is_queued() const { return kind == Kind::kPacket || kind == Kind::kJob || kind == Kind::kFlip; }
  bool operator==(const ObjectRef&) const = default;
};

inline ObjectRef RefOf(GpuQueueId id) { return {ObjectRef::Kind::kQueue, Index(id)}; }
inline ObjectRef RefOf(DisplayId id) { return {ObjectRef::Kind::kDisplay, Index(id)}; }
inline ObjectRef RefOf(ProcessId id) { return {ObjectRef::Kind::kProcess, Index(id)}; }
inline ObjectRef RefOf(GpuContextId id) { return {ObjectRef::Kind::kContext, Index(id)}; }
inline ObjectRef RefOf(GpuPacketId id) { return {ObjectRef::Kind::kPacket, Index(id)}; }
inline ObjectRef RefOf(GpuJobId id) { return {ObjectRef::Kind::kJob, Index(id)}; }
inline ObjectRef RefOf(FlipId id) { return {ObjectRef::Kind::kFlip, Index(id)}; }
ObjectRef RefOf(const Trace& trace, ObjectId id);
// Its row in Objects::all, or kNone. For an adapter or a context this is a search.
ObjectId ObjectOf(const Trace& trace, ObjectRef ref);

// "packet:12", and back. Nothing if the trace has no such row.
std::string TextOf(ObjectRef ref);
std::optional<ObjectRef> ParseObjectRef(const Trace& trace, std::string_view text);

// "queue packet", "device allocation".
const char* TypeOf(const Trace& trace, ObjectRef ref);
// "Queue packet 12739 (present)".
std::string NameOf(const Trace& trace, ObjectRef ref);
// The address by which the system knows it; 0 if there is none.
uint64_t HandleOf(const Trace& trace, ObjectRef ref);
// Either end may be kNoTime.
TimeRange LifetimeOf(const Trace& trace, ObjectRef ref);
ProcessId OwnerOf(const Trace& trace, ObjectRef ref);
// What links a packet, its jobs and its flip across their queues; kNone for anything else.
GpuPacketId PacketOf(const Trace& trace, ObjectRef ref);

// One of Objects::packets, jobs or flips; empty where the trace gives none.
template <typename Facts>
Facts FactsAt(const std::vector<Facts>& facts, uint32_t row) {
  return row < facts.size() ? facts[row] : Facts{};
}

struct Located {
  std::vector<ObjectRef> objects;
  bool is_within = true;  // Otherwise it is the one that lived nearest to the range.
};
// What had this handle, address or fence in `range`. Failing those: a packet of that sequence, or a process.
Located LocateObjects(const Trace& trace, uint64_t number, TimeRange range);

}  // namespace stallscope
