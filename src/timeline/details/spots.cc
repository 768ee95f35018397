#include "timeline/details/spots.h"

#include "report/words.h"

namespace stallscope::details {
namespace {

using timeline::Item;

timeline::LaneKey LaneOfThread(ThreadId thread) { return {timeline::LaneKind::kThread, Index(thread)}; }

bool HasLane(ThreadId thread) { return thread != kNone<ThreadId> && thread != ThreadId::kIdle; }

}  // namespace

Spot SpotOfRun(const Trace& trace, ThreadId thread, size_t number, Time at) {
  return {LaneOfThread(thread), Item::kRun, static_cast<uint32_t>(number),
          trace.scheduling.RunOf(thread, number).range, at};
}

Spot SpotOfWait(const Trace& trace, ThreadId thread, size_t number) {
  const auto id = static_cast<uint32_t>(number);
  return {LaneOfThread(thread), Item::kWait, id, timeline::RangeOfWait(trace, thread, id)};
}

Spot SpotOfZone(const Trace& trace, ZoneId zone) {
  return {LaneOfThread(trace.zones.all[zone].thread), Item::kZone, Index(zone), trace.zones.all[zone].range};
}

Spot SpotOfThread(ThreadId thread, TimeRange range) {
  return {LaneOfThread(thread), Item::kThread, Index(thread), range};
}

Spot SpotOfMoment(const Trace& trace, ThreadId thread, Time ts) {
  if (const size_t runs = trace.scheduling.RunsThrough(thread, ts); runs > 0) {
    const Run run = trace.scheduling.RunOf(thread, runs - 1);
    if (ts <= run.range.end && !run.broken) return SpotOfRun(trace, thread, runs - 1, ts);
  }
  const ZoneId zone = trace.zones.InnermostBefore(thread, ts + 1).zone;
  Spot spot = zone == kNone<ZoneId> ? SpotOfThread(thread, {ts, ts}) : SpotOfZone(trace, zone);
  spot.at = ts;
  return spot;
}

std::optional<Link> LinkOf(const Trace& trace, const PathSegment& segment) {
  using enum PathState;
  const bool has_detail = segment.detail != Index(kNone<GpuJobId>);
  if ((segment.state == kGpu || segment.state == kGpuQueue) && has_detail)
    return RefOf(static_cast<GpuJobId>(segment.detail));
  if ((segment.evidence == Evidence::kFlip || segment.evidence == Evidence::kHandOver) && has_detail)
    return RefOf(static_cast<FlipId>(segment.detail));
  if (!HasLane(segment.thread)) return std::nullopt;
  const Time middle = segment.range.start + segment.range.length() / 2;
  if (segment.state == kRunning || segment.state == kContention || segment.state == kInterrupt ||
      trace.scheduling.RunCount(segment.thread) == 0)
    return SpotOfMoment(trace, segment.thread, middle);
  return SpotOfWait(trace, segment.thread, trace.scheduling.RunsThrough(segment.thread, middle));
}

Text NameAt(const Trace& trace, ThreadId thread, Time ts, ThreadId beside) {
  if (!HasLane(thread)) return Text(thread == ThreadId::kIdle ? "an idle CPU" : "an unknown thread");
  const std::string label = ThreadLabel(trace, thread, ts);
  Text name(label, SpotOfMoment(trace, thread, ts));
  const ProcessId process = trace.ProcessOf(thread, ts);
  if (process != kNone<ProcessId> && !trace.threads[thread].in_kernel &&
      (!HasLane(beside) || trace.ProcessOf(beside, ts) != process) &&
      label.find(trace.ProcessName(process)) == std::string::npos)
    name.Add(" of " + trace.ProcessName(process));
  return name;
}

Text InZoneAt(const Trace& trace, ThreadId thread, Time ts) {
  const ZoneId zone = HasLane(thread) ? trace.zones.InnermostBefore(thread, ts).zone : kNone<ZoneId>;
  if (trace.ZoneName(zone).empty()) return {};
  return Text(" in ").Add(std::string(trace.ZoneName(zone)), SpotOfZone(trace, zone));
}

std::string NameOfJob(const Trace& trace, GpuJobId id) {
  const std::string& label = trace.strings[trace.gpu.jobs[id].label];
  if (label.empty()) return NameOf(trace, RefOf(id));
  return trace.handovers.IsOnStream(id) ? std::string(ShortKernelName(label)) : label;
}

std::string TimeOf(const Trace& trace, Time ts) {
  constexpr size_t kNanosecondDigits = 3;
  const std::string seconds = FormatSeconds(ts - trace.info.origin());
  return seconds.substr(0, seconds.size() - kNanosecondDigits) + " s";
}

std::optional<timeline::Hit> HitOf(const timeline::View& view, const Spot& spot) {
  for (const timeline::Area& area : view.timeline().areas) {
    for (const timeline::Lane& lane : area.lanes) {
      if (timeline::LaneKey{lane.kind, lane.id} == spot.lane)
        return timeline::Hit{.place = {&area, &lane}, .item = spot.item, .id = spot.id, .ts = spot.at};
    }
  }
  return std::nullopt;
}

bool Reveal(const Spot& spot, timeline::View& view) {
  constexpr Duration kLeastMargin = 25 * kMicrosecond;
  constexpr float kLeastPixels = 2;
  const std::optional<timeline::Hit> hit = HitOf(view, spot);
  if (!hit) return false;
  const TimeRange meant = spot.at == kNoTime ? spot.range : TimeRange{spot.at, spot.at};
  const bool is_too_small =
      !spot.range.empty() && view.XOf(spot.range.end) - view.XOf(spot.range.start) < kLeastPixels;
  if (meant.ClippedTo(view.range()) != meant || is_too_small) {
    const Duration margin = std::max(kLeastMargin, spot.range.length() * (is_too_small ? 8 : 1));
    view.Show({spot.range.start - margin, spot.range.end + margin});
  }
  view.BringIntoView(*hit->place.area, hit->place.lane);
  view.Select(hit);
  return true;
}

}  // namespace stallscope::details
