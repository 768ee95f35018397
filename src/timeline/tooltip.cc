#include "timeline/tooltip.h"

#include "analysis/basics/task_labels.h"
#include "timeline/time_text.h"
#include "timeline/tooltip_rows.h"

namespace stallscope::timeline {
namespace {

// clang-format off
Tooltip TooltipOfItem(const View& view, const Hit& hit, Item item) {
  const Trace& trace = view.trace();
  const Lane& lane = *hit.place.lane;
  const PathArea* path = hit.place.path;
  const uint32_t id = hit.id;
  switch (item) {
    case Item::kThread: return TooltipOfThread(view, lane);
    case Item::kRun: return TooltipOfRun(view, lane, id);
    case Item::kWait: return TooltipOfWait(view, lane, id);
    case Item::kIdle: return TooltipOfCpuRun(view, trace.scheduling.cpus[lane.id], id);
    case Item::kHardwareInterrupt: case Item::kDeferredInterrupt: return TooltipOfInterrupt(view, item, id);
    case Item::kStackWalk: return TooltipOfStack(view, trace.stack_walks[id]);
    case Item::kSample: return TooltipOfSample(view, trace.samples[id]);
    case Item::kMark: return TooltipOfMark(view, trace.marks[id]);
    case Item::kZone: return TooltipOfZone(view, lane, static_cast<ZoneId>(id));
    case Item::kAsyncZone: return TooltipOfAsyncZone(view, trace.async_zones[id]);
    case Item::kCall: return TooltipOfCall(view, id);
    case Item::kJob: case Item::kQuantum: return TooltipOfJob(view, trace.gpu.jobs[static_cast<GpuJobId>(id)]);
    case Item::kPacket: return TooltipOfPacket(view, trace.gpu.packets[static_cast<GpuPacketId>(id)]);
    case Item::kFlip: return TooltipOfFlip(view, trace.gpu.flips[static_cast<FlipId>(id)]);
    case Item::kVsync: return TooltipOfVsync(view, trace.gpu.displays[static_cast<DisplayId>(lane.id)], id);
    case Item::kSegment: return TooltipOfSegment(view, path->path.segments[id]);
    case Item::kSegmentThread: return TooltipOfStay(view, path->path, id);
    case Item::kLink: return TooltipOfLink(view, path->path.links[id]);
    case Item::kCulprit: return TooltipOfCauses(view, path->causes);
    case Item::kFrame: return TooltipOfFrame(view, view.chart()->frames, id);
    case Item::kStackBar: case Item::kStackToggle: return view.stacks.Describe(hit);
  }
  return {};
}
// clang-format on

// How to read a lane of this kind.
const char* LegendOf(LaneKind kind) {
  switch (kind) {
    case LaneKind::kIdle:
      return "Filled while this CPU is busy. A thread's runs on it have the same colour.";
    case LaneKind::kHardwareQueue:
      return "Work on the GPU. The bottom row is running, and the rows above it wait. The colour tells whose "
             "context it is.";
    case LaneKind::kContext:
      return "Work that this process gave the GPU, from its submission to its end. It has this colour in the "
             "hardware queue too.";
    case LaneKind::kFlipQueue:
      return "Pictures for this display: solid while they are drawn, and hatched while they wait for vsync.";
    default:
      return "";
  }
}

}  // namespace

TooltipRows& TooltipRows::Text(std::string label, std::string_view value) {
  if (!value.empty()) tooltip_.rows.emplace_back(std::move(label), value);
  return *this;
}

TooltipRows& TooltipRows::At(const char* label, Time ts) {
  return ts == kNoTime ? *this : Text(label, TimeInView(view_, ts));
}

TooltipRows& TooltipRows::Between(const char* label, Time start, Time end, const char* note) {
  return start == kNoTime || end == kNoTime ? *this : Text(label, FormatDuration(end - start) + note);
}

TooltipRows& TooltipRows::Who(const char* label, ThreadId thread, Time at) {
  return thread == kNone<ThreadId> ? *this : Text(label, ThreadLabel(view_.trace(), thread, at));
}

TooltipRows& TooltipRows::Extent(TimeRange range, const char* note) {
  return At("Start", range.start).Between("Length", range.start, range.end, note);
}

Tooltip TooltipOf(const View& view, const Hit& hit) {
  if (hit.item) return TooltipOfItem(view, hit, *hit.item);
  const Lane* lane = hit.place.lane;
  if (lane == nullptr || (!hit.on_label && lane->kind != Lane::Kind::kNote)) return {};
  if (lane->kind == Lane::Kind::kThread) return TooltipOfThread(view, *lane);
  return TooltipRows(view, lane->label).Text("", lane->detail).Text("", LegendOf(lane->kind)).Take();
}

}  // namespace stallscope::timeline
