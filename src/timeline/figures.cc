#include <fmt/core.h>

#include "base/text.h"
#include "timeline/chart_lanes.h"
#include "timeline/paint.h"

namespace stallscope::timeline {
namespace {

// Two digits, or three: "8.9 ms", "354 ms".
std::string BriefDuration(Duration duration) {
  const std::string whole = FormatDuration(duration);
  const auto [number, unit] = SplitOnce(whole, ' ');
  const double value = ParseNumber<double>(number).value_or(0);
  return fmt::format("{:.{}f} {}", value, value < 9.95 && unit != "ns" ? 1 : 0, unit);
}

std::string BriefCount(size_t count) {
  if (count < 1000) return std::to_string(count);
  const double value = static_cast<double>(count) / (count < 999'500 ? 1e3 : 1e6);
  return fmt::format("{:.{}f}{}", value, value < 9.95 ? 1 : 0, count < 999'500 ? "k" : "M");
}

}  // namespace

std::array<std::string, 2> FiguresOf(const View& view, const Placed& place, bool brief) {
  const Lane& lane = *place.lane;
  const TimeRange range = view.range();
  const auto length = brief ? BriefDuration : FormatDuration;
  const auto busy = [&](const Track& track) {
    const Duration time = track.BusyWithin(range);
    const double percent = 100.0 * static_cast<double>(time) / static_cast<double>(range.length());
    return fmt::format("{} · {:.{}f}%", length(time), percent, brief && percent >= 9.95 ? 0 : 1);
  };
  const auto count = [&](Item item, const char* noun) {
    const size_t number = lane.TrackOf(item).Within(range).count();
    return fmt::format("{} {}{}", brief ? BriefCount(number) : FormatCount(number), noun,
                       number == 1 ? "" : "s");
  };
  switch (lane.kind) {
    case Lane::Kind::kHardwareQueue:
      return {busy(lane.TrackOf(Item::kQuantum)), count(Item::kQuantum, "packet")};
    case Lane::Kind::kFlipQueue:
      return {count(Item::kFlip, "flip"), count(Item::kVsync, "vsync")};
    case Lane::Kind::kContext:
      return {(brief ? "GPU " : "on GPU ") + busy(lane.on_gpu), count(Item::kPacket, "packet") +
                                                                    (brief ? " · " : " · queued ") +
                                                                    busy(lane.TrackOf(Item::kPacket))};
    case Lane::Kind::kIdle:
      if (view.trace().scheduling.cpus[lane.id].switches.empty()) return {};
      return {"idle " + busy(lane.TrackOf(Item::kIdle))};
    case Lane::Kind::kThread: {
      if (lane.TrackOf(Item::kRun).empty()) {
        if (!lane.TrackOf(Item::kZone).empty()) return {"in zones " + busy(lane.TrackOf(Item::kZone))};
        const auto calls = std::ranges::find(lane.bands, Item::kCall, &Band::item);
        if (calls != lane.bands.end()) return {"in calls " + busy(calls->track)};
        return {lane.TrackOf(Item::kSample).empty() ? "" : count(Item::kSample, "sample")};
      }
      const Duration deferred = lane.TrackOf(Item::kDeferredInterrupt).BusyWithin(range);
      return {busy(lane.TrackOf(Item::kRun)),
              count(Item::kRun, "run") + (deferred > 0 ? " · iTime " + length(deferred) : "")};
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
      return FiguresOfFrames(*view.chart(), lane, range);
    default:
      return {};
  }
}

void PaintFigure(Point right_end, float room, std::string_view figure, Color color, Canvas& canvas) {
  while (canvas.metrics().WidthOf(figure, Font::kSmall) > room &&
         figure.rfind(" · ") != std::string_view::npos)
    figure = figure.substr(0, figure.rfind(" · "));
  canvas.Label(right_end, room, figure, color, Font::kSmall, true);
}

}  // namespace stallscope::timeline
