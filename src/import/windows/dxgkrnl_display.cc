#include <set>

#include "import/windows/dxgkrnl.h"

namespace stallscope::windows_import {
namespace {

constexpr uint16_t kVsyncDpc = 17;
constexpr uint16_t kMmioFlip = 116;
constexpr uint16_t kVsyncInterrupt = 181;
constexpr uint16_t kMultiplaneFlip = 252;
constexpr uint16_t kMultiplaneMmioFlip = 259;
constexpr uint16_t kIndependentFlipEvent = 266;
constexpr uint16_t kMultiplaneVsyncDpc = 273;
constexpr uint16_t kMultiplaneHsyncDpc = 382;

}  // namespace

DxgDisplay::DxgDisplay(Importer& importer, DxgObjects& objects)
    : importer_(importer), objects_(objects), gpu_(importer.builder.trace.gpu) {
  importer.On(etl::kDxgKrnl, {kIndependentFlipEvent}, this, &DxgDisplay::OnIndependentFlip);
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

FlipFacts& DxgDisplay::FactsOf(FlipId flip) {
  importer_.objects->flips.resize(gpu_.flips.size());
  return importer_.objects->flips[Index(flip)];
}

void DxgDisplay::OnRequest(const Record& record) {
  Details details{.source = static_cast<uint32_t>(record.Number("VidPnSourceId")),
                  .by_packet = record.Has("MMIOFlip") && record.Number("MMIOFlip") == 0};
  if (record.Has("FlipInterval")) details.interval = record.Id("FlipInterval");
  requests_[record.raw.tid] = {
      details, record.Number(record.raw.id == kMultiplaneFlip ? "hAllocation" : "FlipToAllocation")};
}

void DxgDisplay::Attach(FlipId id, GpuPacketId packet) {
  Flip& flip = gpu_.flips[id];
  flip.packet = packet;
  flip.thread = gpu_.packets[packet].thread;
  flip.requested = gpu_.packets[packet].submitted;
}

void DxgDisplay::OnPacket(const Record& record, GpuPacketId packet) {
  const GpuPacket& row = gpu_.packets[packet];
  if (row.work != GpuWork::kFlip && row.work != GpuWork::kPresent) return;
  const auto request = requests_.extract(record.raw.tid);
  if (!request) return;
  const FlipId flip = gpu_.flips.Add({.surface = request.mapped().surface});
  details_.push_back(request.mapped().details);
  Attach(flip, packet);
  pending_[{details_.back().source, row.sequence}] = flip;
}

void DxgDisplay::OnFlipToken(GpuPacketId packet) {
  const std::pair key(gpu_.packets[packet].sequence, gpu_.packets[packet].context);
  if (const auto flip = without_token_.extract(key)) return Attach(flip.mapped(), packet);
  tokens_[key] = packet;
}

// A flip that no thread asked for is an independent one. Each context counts its own sequences, so where the
// event names no context, a token is taken only if no other has that sequence.
FlipId DxgDisplay::FlipOf(const Record& record, uint32_t sequence) {
  const bool names_context = record.raw.id == kIndependentFlipEvent;
  const GpuContextId context = names_context ? objects_.ContextOf(record.Number("hContext")) : GpuContextId{};
  const auto token = tokens_.lower_bound({sequence, context});
  const auto matches = [&](auto entry) { return entry != tokens_.end() && entry->first.first == sequence; };
  const bool has_token =
      matches(token) && (names_context ? token->first.second == context : !matches(std::next(token)));

  const auto source = static_cast<uint32_t>(record.Number("VidPnSourceId"));
  const auto [entry, is_new] = pending_.try_emplace({source, sequence});
  if (!is_new) {
    const Flip& known = gpu_.flips[entry->second];
    const bool is_spent =
        has_token && known.shown != kNoTime && known.shown < gpu_.packets[token->second].submitted;
    if (!is_spent) return entry->second;
  }
  entry->second = gpu_.flips.Add(
      {.requested = names_context ? record.ts : kNoTime,
       .surface = record.Number(names_context ? "FlipToAllocation" : "FlipToDriverAllocation")});
  details_.push_back({source});
  if (has_token) {
    Attach(entry->second, tokens_.extract(token).mapped());
  } else if (names_context) {
    without_token_[{sequence, context}] = entry->second;
  }
  return entry->second;
}

void DxgDisplay::OnIndependentFlip(const Record& record) {
  if (!record.Has("FlipInterval")) return;
  const FlipId flip = FlipOf(record, static_cast<uint32_t>(record.Number("SubmitSequence")));
  details_[Index(flip)].interval = record.Id("FlipInterval");
}

void DxgDisplay::OnHandedOver(const Record& record) {
  constexpr uint64_t kImmediateFlag = 2;
  constexpr uint64_t kStatusComplete = 11;
  constexpr uint64_t kStatusAwaitsHsync = 15;
  if (!record.Has("FlipSubmitSequence")) return;
  const auto sequence =
      static_cast<uint32_t>(record.Number("FlipSubmitSequence") >> (record.raw.id == kMmioFlip ? 0 : 32));
  const DisplayId display = DisplayOf(record);
  const FlipId id = FlipOf(record, sequence);
  Flip& flip = gpu_.flips[id];
  flip.display = display;
  if (flip.ready == kNoTime) {  // Each plane has an event of its own.
    flip.ready = record.ts;
    FactsOf(id) = {record.Number("FlipToPhysicalAddress"),
                   static_cast<uint32_t>(record.Id("FlipToSegmentId")),
                   static_cast<uint32_t>(record.Id("FlipPresentId"))};
  }
  const uint64_t status = record.Number("FlipEntryStatusAfterFlip");
  const bool immediate =
      record.raw.id == kMmioFlip ? (record.Number("Flags") & kImmediateFlag) != 0 : status == kStatusComplete;
  if (immediate || status == kStatusAwaitsHsync) details_[Index(id)].tears = true;
  if (immediate) Show(display, sequence, record, false);
}

void DxgDisplay::Show(DisplayId display, uint64_t sequence, const Record& record, bool has_overlays) {
  const auto pending = pending_.find({gpu_.displays[display].number, sequence});
  if (pending == pending_.end()) return;
  Flip& flip = gpu_.flips[pending->second];
  if (flip.display != display && flip.display != kNone<DisplayId>) return;
  if (has_overlays) details_[Index(pending->second)].has_overlays = true;
  if (flip.shown != kNoTime) return;
  flip.display = display;
  flip.shown = record.ts;
  flip.cpu = record.cpu;
  FactsOf(pending->second).frame_number = static_cast<uint32_t>(record.Id("FrameNumber"));
  importer_.builder.Deliver(record.cpu, record.ts, {Delivery::Kind::kFlip, Index(pending->second)});
}

void DxgDisplay::OnVsync(const Record& record) {
  if (!record.Has("VidPnSourceId")) return;
  const DisplayId display = DisplayOf(record);
  const std::vector<uint64_t> planes = record.Numbers(
      record.Has("PresentIdOrPhysicalAddress") ? "PresentIdOrPhysicalAddress" : "ScannedPhysicalAddress");
  const bool has_overlays = std::ranges::count_if(planes, [](uint64_t plane) { return plane != 0; }) > 1;
  for (const uint64_t fence :
       record.Numbers(record.raw.id == kVsyncDpc ? "FlipFenceId" : "FlipSubmitSequence")) {
    if (fence != 0) Show(display, fence >> 32, record, has_overlays);
  }
  if (record.raw.id == kMultiplaneHsyncDpc) return;
  vsyncs_[display][record.raw.id == kVsyncDpc ? kDpc : kMultiplaneDpc].push_back(record.ts);
  importer_.builder.Deliver(record.cpu, record.ts, {Delivery::Kind::kVsync, Index(display)});
}

void DxgDisplay::FinishVsyncs() {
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
}

void DxgDisplay::Finish(const DxgFences& fences) {
  FinishVsyncs();
  for (Flip& flip : gpu_.flips) {
    Details& details = details_[Index(gpu_.flips.IdOf(flip))];
    if (flip.display == kNone<DisplayId>) {
      // A flip that never reached a display has only its source's number to go by.
      if (gpu_.adapters.empty()) objects_.AdapterOf(0);
      flip.display = importer_.builder.gpu.DisplayOf(0, details.source);
    }
    if (flip.packet == kNone<GpuPacketId>) continue;
    if (details.by_packet && flip.ready == kNoTime && flip.shown == kNoTime) {
      flip.ready = flip.shown = gpu_.packets[flip.packet].completed;
      details.tears = details.interval == 0;
    }
    flip.job = fences.LastJobOf(flip.packet);
    if (flip.job != kNone<GpuJobId> && flip.shown != kNoTime && gpu_.jobs[flip.job].ended > flip.shown)
      flip.job = kNone<GpuJobId>;
  }
}

}  // namespace stallscope::windows_import
