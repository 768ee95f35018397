#include <fmt/core.h>

#include "base/text.h"
#include "timeline/chart_lanes.h"
#include "timeline/paint.h"

namespace stallscope::timeline {

std::array<std::string, 2> FiguresOf(const View& view, const Placed& place) {
  const Lane& lane = *place.lane;
  const TimeRange range = view.range();
  const auto busy = [&](const Track& track) {
    const Duration time = track.BusyWithin(range);
    return fmt::format("{} · {:.1f}%", FormatDuration(time),
                       100.0 * static_cast<double>(time) / static_cast<double>(range.length()));
  };
  const auto count = [&](Item item, const char* noun) {
    const size_t number = lane.TrackOf(item).Within(range).count();
    return fmt::format("{} {}{}", FormatCount(number), noun, number == 1 ? "" : "s");
  };
  switch (lane.kind) {
    case Lane::Kind::kHardwareQueue:
      return {busy(lane.TrackOf(Item::kQuantum)), count(Item::kQuantum, "packet")};
    case Lane::Kind::kFlipQueue:
      return {count(Item::kFlip, "flip"), count(Item::kVsync, "vsync")};
    case Lane::Kind::kContext:
      return {"on GPU " + busy(lane.on_gpu),
              count(Item::kPacket, "packet") + " " + busy(lane.TrackOf(Item::kPacket))};
    case Lane::Kind::kIdle:
      if (view.trace().scheduling.cpus[lane.id].switches.empty()) return {};
      return {"idle " + busy(lane.TrackOf(Item::kIdle))};
    case Lane::Kind::kThread: {
      if (lane.TrackOf(Item::kRun).empty()) {
        const auto calls = std::ranges::find(lane.bands, Item::kCall, &Band::item);
        if (calls == lane.bands.end()) return {};
        return {"in calls " + busy(calls->track)};
      }
      const Duration deferred = lane.TrackOf(Item::kDeferredInterrupt).BusyWithin(range);
      return {busy(lane.TrackOf(Item::kRun)),
              count(Item::kRun, "run") + (deferred > 0 ? " · iTime " + FormatDuration(deferred) : "")};
    }
    case Lane::Kind::kAsync: {
      size_t zones = 0;
      for (const Band& band : lane.bands) zones += band.track.Within(range).count();
      return {fmt::format("{} async zone{}", FormatCount(zones), zones == 1 ? "" : "s")};
    }
    case Lane::Kind::kPath:
      return {FormatDuration(place.path->path.target.range.length()), count(Item::kSegment, "segment")};
    case Lane::Kind::kChart:
      return FiguresOfChart(view, lane);
    case Lane::Kind::kFrames:
      return FiguresOfFrames(view, lane);
    default:
      return {};
  }
}

}  // namespace stallscope::timeline
