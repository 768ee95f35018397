// The graphics kernel's three families. Packets and flips name contexts and adapters by address, and
// what those are may be told only in the closing rundown, or never.
#pragma once

#include <map>
#include <optional>

#include "import/windows/families.h"

namespace stallscope::windows_import {

// Adapters, engines, devices, contexts and hardware queues.
class DxgObjects {
 public:
  explicit DxgObjects(Importer& importer);

  // `handle` may also be a hardware-scheduled queue's.
  GpuContextId ContextOf(uint64_t handle);
  uint32_t AdapterOf(uint64_t handle);
  // A DMA packet's id, from which engines are inferred where there is no rundown.
  void NoteSubmission(GpuContextId context, uint64_t id, GpuWork work);

  // Gives each context its process and hardware queue.
  void Finish(const std::vector<bool>& hardware_scheduled);

 private:
  struct Device {
    int32_t pid;
    Time seen;
    uint64_t adapter;
  };
  struct Context {
    std::optional<uint64_t> device_handle;
    std::optional<Device> device;
    uint32_t node = 0;
    std::optional<GpuContextId> parent;  // For a hardware queue.
    std::optional<size_t> series;
  };
  // An engine numbers its packets consecutively, whichever context they come from.
  struct Series {
    uint64_t last_id;
    GpuWork work;
  };

  void OnDevice(const Record& record);
  void OnContext(const Record& record);
  void OnHardwareQueue(const Record& record);
  void OnNode(const Record& record);
  std::string EngineName(uint64_t adapter, uint32_t node) const;

  TraceBuilder& builder_;
  std::map<uint64_t, uint32_t> adapters_;
  std::map<std::pair<uint64_t, uint32_t>, std::string> engine_names_;
  std::map<uint64_t, Device> devices_;
  std::map<uint64_t, GpuContextId> context_ids_;
  std::vector<Context> contexts_;
  std::vector<Series> series_;
  std::map<uint64_t, size_t> series_by_last_id_;
};

// Vsyncs and flips.
class DxgDisplay {
 public:
  DxgDisplay(Importer& importer, DxgObjects& objects);

  // A packet entered a context queue; it is a flip's if its thread has just asked for one.
  void OnPacket(const Record& record, GpuPacketId packet);
  void Finish();

 private:
  struct Request {
    uint32_t source;
    uint64_t surface;
  };
  enum VsyncKind : uint8_t { kDpc, kMultiplaneDpc, kKinds };

  DisplayId DisplayOf(const Record& record);
  void OnRequest(const Record& record);
  void OnHandedOver(const Record& record);
  void OnVsync(const Record& record);
  void Show(DisplayId display, uint64_t sequence, const Record& record);

  Importer& importer_;
  DxgObjects& objects_;
  Gpu& gpu_;
  std::map<int32_t, Request> requests_;                      // By thread.
  std::map<std::pair<uint32_t, uint32_t>, FlipId> pending_;  // By source and sequence.
  std::map<FlipId, uint32_t> sources_;                       // Of flips whose adapter is not yet known.
  std::map<DisplayId, std::array<std::vector<Time>, kKinds>> vsyncs_;
  std::map<std::pair<uint64_t, uint32_t>, std::vector<Time>> interrupts_;  // By adapter and target.
};

}  // namespace stallscope::windows_import
