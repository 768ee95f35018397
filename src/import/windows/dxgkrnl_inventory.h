// Every object that the graphics kernel names, with its history, and how much memory is in use. A recorder
// that asks for no rundown leaves most objects known only by mention.
#pragma once

#include <map>
#include <unordered_map>

#include "import/windows/families.h"

namespace stallscope::windows_import {

// Each is followed by the ids for destroying and for listing.
constexpr uint16_t kAdapterCreated = 24;
constexpr uint16_t kDeviceCreated = 27;
constexpr uint16_t kContextCreated = 30;
constexpr uint16_t kAllocationCreated = 33;
constexpr uint16_t kDeviceAllocationCreated = 36;
constexpr uint16_t kHardwareQueueCreated = 422;

class DxgInventory {
 public:
  explicit DxgInventory(Importer& importer);

  // These events have other readers, which pass them on.
  void OnDevice(const Record& record);
  void OnContext(const Record& record, GpuContextId context);
  void OnHardwareQueue(const Record& record, GpuContextId queue);
  void OnPacket(const Record& record, GpuPacketId packet);

  // `adapters` gives the rows in Gpu of those that have one.
  void Finish(const std::map<uint64_t, uint32_t>& adapters);

 private:
  using Kind = GpuObject::Kind;

  // The latest with this handle, added if there is none. A null handle gives kNone.
  ObjectId Mention(Kind kind, uint64_t handle);
  // For the three events that create, destroy and list a kind of object.
  ObjectId Track(Kind kind, uint64_t handle, const Record& record, uint16_t created_id);
  ObjectChange& Note(ObjectId object, ObjectChange::Kind kind, const Record& record);
  void NoteOwners(ObjectId id, const Record& record, bool is_destroyed);
  ObjectId SegmentOf(ObjectId adapter, uint32_t number);

  void OnAllocation(const Record& record);
  void OnDeviceAllocation(const Record& record);
  void OnReferences(const Record& record);
  void OnPagingOperation(const Record& record);
  void OnSegment(const Record& record);
  void OnResidentBytes(const Record& record);
  void OnProcessUsage(const Record& record);

  Importer& importer_;
  Objects& objects_;
  std::map<Kind, std::unordered_map<uint64_t, ObjectId>> latest_;
  std::map<std::pair<ObjectId, uint32_t>, ObjectId> segments_;
  // What has been written to a DMA buffer since it was last submitted: rows of `uses` and of `changes`.
  std::map<std::pair<uint64_t, uint64_t>, std::vector<size_t>> unsubmitted_uses_;  // By context and buffer.
  std::unordered_map<uint64_t, std::vector<size_t>> unsubmitted_paging_;
};

}  // namespace stallscope::windows_import
