#include <set>

#include "import/windows/dxgkrnl.h"

namespace stallscope::windows_import {
namespace {

constexpr uint16_t kVsyncDpc = 17;
constexpr uint16_t kMmioFlip = 116;
constexpr uint16_t kFlip = 168;
constexpr uint16_t kVsyncInterrupt = 181;
constexpr uint16_t kMultiplaneFlip = 252;
constexpr uint16_t kMultiplaneMmioFlip = 259;
constexpr uint16_t kIndependentFlip = 266;
constexpr uint16_t kMultiplaneVsyncDpc = 273;
constexpr uint16_t kMultiplaneHsyncDpc = 382;

}  // namespace

DxgDisplay::DxgDisplay(Importer& importer, DxgObjects& objects)
    : importer_(importer), objects_(objects), gpu_(importer.builder.trace.gpu) {
  importer.On(etl::kDxgKrnl, {kFlip, kMultiplaneFlip, kIndependentFlip}, this, &DxgDisplay::OnRequest);
  importer.On(etl::kDxgKrnl, {kMmioFlip, kMultiplaneMmioFlip}, this, &DxgDisplay::OnHandedOver);
  importer.On(etl::kDxgKrnl, {kVsyncDpc, kMultiplaneVsyncDpc, kMultiplaneHsyncDpc}, this,
              &DxgDisplay::OnVsync);
  importer.On(etl::kDxgKrnl, {kVsyncInterrupt}, [this](const Record& record) {
    interrupts_[{record.Number("pDxgAdapter"), record.Number("VidPnTargetId")}].push_back(record.ts);
  });
}

DisplayId DxgDisplay::DisplayOf(const Record& record) {
  return importer_.builder.gpu.DisplayOf(objects_.AdapterOf(record.Number("pDxgAdapter")),
                                         static_cast<uint32_t>(record.Number("VidPnSourceId")));
}

void DxgDisplay::OnRequest(const Record& record) {
  const Request request{static_cast<uint32_t>(record.Number("VidPnSourceId")),
                        record.Number(record.raw.id == kMultiplaneFlip ? "hAllocation" : "FlipToAllocation")};
  if (record.raw.id != kIndependentFlip) {
    requests_[record.raw.tid] = request;
    return;
  }
  // The graphics kernel turns an application's present into a flip; the event names the packet itself.
  const auto [entry, is_new] = pending_.try_emplace({request.source, record.Number("SubmitSequence")});
  if (!is_new) return;
  entry->second = gpu_.flips.Add({.requested = record.ts, .surface = request.surface});
  sources_[entry->second] = request.source;
}

void DxgDisplay::OnPacket(const Record& record, GpuPacketId packet) {
  const GpuPacket& row = gpu_.packets[packet];
  if (row.work != GpuWork::kFlip && row.work != GpuWork::kPresent) return;
  const auto request = requests_.extract(record.raw.tid);
  if (!request) return;
  const FlipId flip = gpu_.flips.Add(
      {.requested = record.ts, .surface = request.mapped().surface, .thread = row.thread, .packet = packet});
  pending_[{request.mapped().source, row.sequence}] = flip;
  sources_[flip] = request.mapped().source;
}

void DxgDisplay::OnHandedOver(const Record& record) {
  constexpr uint64_t kImmediateFlag = 2;
  constexpr uint64_t kStatusComplete = 11;
  if (!record.Has("FlipSubmitSequence")) return;
  const uint64_t sequence = record.Number("FlipSubmitSequence") >> (record.raw.id == kMmioFlip ? 0 : 32);
  const DisplayId display = DisplayOf(record);
  const auto [entry, is_new] = pending_.try_emplace({record.Number("VidPnSourceId"), sequence});
  if (is_new) entry->second = gpu_.flips.Add({.surface = record.Number("FlipToDriverAllocation")});
  Flip& flip = gpu_.flips[entry->second];
  flip.display = display;
  if (flip.ready == kNoTime) flip.ready = record.ts;  // Each plane has an event of its own.
  const bool immediate = record.raw.id == kMmioFlip
                             ? (record.Number("Flags") & kImmediateFlag) != 0
                             : record.Number("FlipEntryStatusAfterFlip") == kStatusComplete;
  if (immediate) Show(display, sequence, record);
}

void DxgDisplay::Show(DisplayId display, uint64_t sequence, const Record& record) {
  const auto pending = pending_.find({gpu_.displays[display].number, sequence});
  if (pending == pending_.end()) return;
  Flip& flip = gpu_.flips[pending->second];
  if (flip.shown != kNoTime || (flip.display != display && flip.display != kNone<DisplayId>)) return;
  flip.display = display;
  flip.shown = record.ts;
  flip.cpu = record.cpu;
  importer_.builder.Deliver(record.cpu, record.ts, {Delivery::Kind::kFlip, Index(pending->second)});
}

void DxgDisplay::OnVsync(const Record& record) {
  if (!record.Has("VidPnSourceId")) return;
  const DisplayId display = DisplayOf(record);
  for (const uint64_t fence :
       record.Numbers(record.raw.id == kVsyncDpc ? "FlipFenceId" : "FlipSubmitSequence")) {
    if (fence != 0) Show(display, fence >> 32, record);
  }
  if (record.raw.id == kMultiplaneHsyncDpc) return;
  vsyncs_[display][record.raw.id == kVsyncDpc ? kDpc : kMultiplaneDpc].push_back(record.ts);
  importer_.builder.Deliver(record.cpu, record.ts, {Delivery::Kind::kVsync, Index(display)});
}

void DxgDisplay::Finish() {
  // One refresh logs up to three events; only one kind is counted.
  std::set<uint32_t> adapters_with_dpcs;
  for (auto& [display, kinds] : vsyncs_) {
    gpu_.displays[display].vsyncs =
        std::move(kinds[kinds[kDpc].size() * 2 >= kinds[kMultiplaneDpc].size() ? kDpc : kMultiplaneDpc]);
    adapters_with_dpcs.insert(gpu_.displays[display].adapter);
  }
  for (auto& [target, times] : interrupts_) {
    const uint32_t adapter = objects_.AdapterOf(target.first);
    if (!adapters_with_dpcs.contains(adapter))
      gpu_.displays[importer_.builder.gpu.DisplayOf(adapter, target.second)].vsyncs = std::move(times);
  }
  // A flip that never reached a display has only its source's number to go by.
  for (const auto& [flip, source] : sources_) {
    if (gpu_.flips[flip].display != kNone<DisplayId>) continue;
    if (gpu_.adapters.empty()) objects_.AdapterOf(0);
    gpu_.flips[flip].display = importer_.builder.gpu.DisplayOf(0, source);
  }
}

}  // namespace stallscope::windows_import
