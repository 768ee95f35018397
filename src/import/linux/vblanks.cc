// Vertical blanks, and flips. No flip event is common to drivers; a delivered vblank event is the nearest.
#include <cstdlib>

#include "import/linux/gpu_jobs.h"

namespace stallscope::linux_import {
namespace {

class Vblanks : public Family {
 public:
  explicit Vblanks(Importer& importer) : builder_(importer.builder) {
    importer.On("drm_vblank_event", this, &Vblanks::OnVblank);
    importer.On("drm_vblank_event_delivered", this, &Vblanks::OnDelivered);
  }

  // The events do not say whose display it is. With one adapter there is no doubt.
  void Finish() override {
    Gpu& gpu = builder_.trace.gpu;
    if (gpu.displays.empty() || gpu.adapters.size() == 1) return;
    const uint32_t adapter = builder_.gpu.AdapterOf(gpu.adapters.empty() ? kTheGpu : "Displays");
    for (Display& display : gpu.displays) display.adapter = adapter;
  }

 private:
  DisplayId DisplayOf(const Record& record) {
    return builder_.gpu.DisplayOf(0, static_cast<uint32_t>(record.Number("crtc")));
  }

  // The driver's own time is free of interrupt latency, but it is on the monotonic clock.
  static Time TimeOf(const Record& record) {
    constexpr Duration kFurthestPlausible = 20 * kMillisecond;
    const bool same_clock = record.source.clock.name == "mono";
    const Time precise = record.TimeIn("time");
    const bool usable =
        same_clock && record.Number("high_prec") != 0 && std::abs(precise - record.ts) < kFurthestPlausible;
    return usable ? precise : record.ts;
  }

  void OnVblank(const Record& record) {
    const DisplayId display = DisplayOf(record);
    builder_.Deliver(record.cpu, record.ts, {Delivery::Kind::kVsync, Index(display)});
    builder_.trace.gpu.displays[display].vsyncs.push_back(TimeOf(record));
  }

  void OnDelivered(const Record& record) {
    const FlipId flip =
        builder_.trace.gpu.flips.Add({.shown = record.ts, .display = DisplayOf(record), .cpu = record.cpu});
    builder_.Deliver(record.cpu, record.ts, {Delivery::Kind::kFlip, Index(flip)});
  }

  TraceBuilder& builder_;
};

}  // namespace

std::unique_ptr<Family> MakeVblanks(Importer& importer) { return std::make_unique<Vblanks>(importer); }

}  // namespace stallscope::linux_import
