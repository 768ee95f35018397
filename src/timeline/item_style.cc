// How each kind of item looks.
#include <fmt/core.h>

#include "analysis/stacks/named_stacks.h"
#include "base/text.h"
#include "model/handovers.h"
#include "model/objects.h"
#include "report/cause_text.h"
#include "report/priority_text.h"
#include "timeline/paint.h"
#include "timeline/tooltip_rows.h"

namespace stallscope::timeline {
namespace {

// What only waits should not outshine what works, as a bright colour does in the dark.
Color Calmed(Color color, const Theme& theme) { return Mix(color, theme.background, theme.dark ? 0.25F : 0); }

ItemStyle StyleOfWork(GpuWork work, GpuContextId context, const Theme& theme) {
  const Color own = SeriesColor(Index(context));
  switch (work) {
    case GpuWork::kPaging:
      return {kPagingColor};
    case GpuWork::kPreemption:
      return {theme.preemption};
    case GpuWork::kSignal:
      return {kSignalColor};
    case GpuWork::kWait:
      return {Calmed(kWaitColor, theme)};
    case GpuWork::kPresent:
    case GpuWork::kFlip:
      return {own, Fill::kCrossHatch};
    case GpuWork::kPresentToken:
      return {own, Fill::kDiagonal};
    default:
      return {own};
  }
}

// In a crowd, a colour for each thread that had a turn on the core would be mere confetti.
Color ColorOfStay(const PathArea& path, const PathSegment& first) {
  const bool is_passer_by =
      path.route.is_crowded && first.state == PathState::kContention &&
      std::ranges::count(path.route.lanes, LaneKey{LaneKind::kThread, Index(first.thread)}) == 0;
  return SeriesColor(is_passer_by ? kGreySeries : path.thread_colors.at(first.thread));
}

ItemStyle StyleOfSegment(const Trace& trace, const PathSegment& segment, const Theme& theme) {
  const Color zone = segment.zone == kNone<ZoneId> ? Mix(theme.lifetime, theme.cpus.front(), 0.6F)
                                                   : ZoneColor(trace.ZoneName(segment.zone), theme);
  switch (segment.state) {
    case PathState::kRunning:
      return {zone};
    case PathState::kContention:
      return {zone, Fill::kDiagonal};
    case PathState::kInterrupt:
      return {kHardwareInterruptColor};
    case PathState::kGpu:
      return {theme.AccentOf(Tint::kHardware)};
    case PathState::kGpuQueue:
      return {theme.AccentOf(Tint::kHardware), Fill::kDiagonal};
    case PathState::kVsync:
      return {Calmed(kFlipColor, theme)};
    case PathState::kIo:
      return {theme.AccentOf(Tint::kPath)};
    case PathState::kUnknown:
      return {Mix(theme.lifetime, theme.faint_text, 0.35F), Fill::kCrossHatch};
    default:
      return {Mix(theme.lifetime, theme.faint_text, 0.3F)};
  }
}

float PixelsOf(const View& view, TimeRange range) {
  const TimeRange shown = range.ClippedTo(view.range());
  return view.XOf(shown.end) - view.XOf(shown.start);
}

// A bare "8" would tell nobody anything, so a short run leaves its priority to the tooltip.
std::string LabelOfRun(const View& view, const Run& run) {
  constexpr float kRoomForCpu = 130;
  constexpr float kRoomForWords = 58;
  const float width = PixelsOf(view, run.range);
  std::string priority = LabelOfPriority(view.trace(), run.priority);
  if (ParseNumber<int>(priority))
    priority = width < kRoomForWords ? "" : DescribePriority(view.trace(), run.priority);
  if (width < kRoomForCpu) return priority;
  return fmt::format("{}{}CPU {}", priority, priority.empty() ? "" : " · ", run.cpu);
}

std::string LabelOfOwner(const View& view, const GpuJob& job) {
  constexpr float kRoomForWord = 90;  // With less, it would leave none for the number.
  const Process& process = view.trace().processes[job.process];
  if (process.name != StringId::kEmpty) return view.trace().strings[process.name];
  const bool is_wide = job.started != kNoTime && job.ended != kNoTime &&
                       PixelsOf(view, {job.started, job.ended}) >= kRoomForWord;
  return fmt::format("{}{}", is_wide ? "process " : "", process.pid);
}

std::string LabelOfZone(const Zone& zone, std::string_view name) {
  return std::string(name.substr(0, 256)) + (zone.end_missing ? " (unfinished)" : "");
}

std::string LabelOfSegment(const Trace& trace, const PathSegment& segment) {
  const std::string_view zone = trace.ZoneName(segment.zone);
  if (segment.state == PathState::kRunning) return std::string(zone.empty() ? "running" : zone);
  if (segment.state == PathState::kContention)
    return fmt::format("{}{}{} waits for the core", zone, zone.empty() ? "" : " · ",
                       trace.ThreadName(segment.walked, segment.range.start));
  return zone.empty() ? std::string(InWords(segment.state))
                      : fmt::format("{} · {}", InWords(segment.state), zone);
}

std::string LabelOfCause(const Trace& trace, const Cause& cause, Time at) {
  const bool has_thread = cause.thread != kNone<ThreadId> && cause.kind != CauseKind::kDisplay;
  const bool has_function = !cause.function().empty() && cause.confidence != Confidence::kGuess;
  return fmt::format("+{} · {}{}{}", FormatDuration(cause.excess), TitleOf(cause),
                     has_thread ? " · " + trace.ThreadName(cause.thread, at) : "",
                     has_function ? " · " + stacks::Shortened(cause.function()) : "");
}

GpuPacketId PacketOf(const Gpu& gpu, Item item, uint32_t id) {
  if (item == Item::kPacket) return static_cast<GpuPacketId>(id);
  if (item == Item::kJob || item == Item::kQuantum) return gpu.jobs[static_cast<GpuJobId>(id)].packet;
  return item == Item::kFlip ? gpu.flips[static_cast<FlipId>(id)].packet : kNone<GpuPacketId>;
}

}  // namespace

ItemStyle StyleOf(const Trace& trace, const Theme& theme, const Placed& place, Item item, uint32_t id) {
  switch (item) {
    case Item::kRun: {
      const ThreadIndex& runs = trace.scheduling.runs_by_thread;
      return {theme.cpus[runs[runs.first[place.lane->id] + id].cpu % theme.cpus.size()]};
    }
    case Item::kIdle:  // Over the CPU's own colour, which is left where it was busy.
      return {theme.LaneBackground(Tint::kProcess)};
    case Item::kHardwareInterrupt:
      return {kHardwareInterruptColor, Fill::kCrossHatch};
    case Item::kDeferredInterrupt:
      return {kDeferredInterruptColor, Fill::kCrossHatch};
    case Item::kZone:
      return {ZoneColor(trace.ZoneName(static_cast<ZoneId>(id)), theme)};
    case Item::kAsyncZone:
      return {ZoneColor(trace.strings[trace.async_zones[id].name], theme)};
    case Item::kCall:  // GPUView's blue, in two shades so that a call stands out from its caller.
      return {Mix(theme.AccentOf(Tint::kHardware), theme.background,
                  ObjectsOf(trace).calls[id].depth % 2 == 0 ? 0.1F : 0.4F)};
    case Item::kJob:
    case Item::kQuantum: {
      const GpuJob& job = trace.gpu.jobs[static_cast<GpuJobId>(id)];
      return item == Item::kJob ? StyleOfWork(job.work, job.context, theme)
                                : ItemStyle{SeriesColor(Index(job.context))};
    }
    case Item::kPacket: {
      const GpuPacket& packet = trace.gpu.packets[static_cast<GpuPacketId>(id)];
      return StyleOfWork(packet.work, packet.context, theme);
    }
    case Item::kFlip: {
      const Time ready = trace.gpu.flips[static_cast<FlipId>(id)].ready;
      return {Calmed(kFlipColor, theme), ready == kNoTime ? Fill::kSolid : Fill::kCrossHatch, ready};
    }
    case Item::kVsync:
      return {VsyncColor(trace.gpu.displays[static_cast<DisplayId>(place.lane->id)].number)};
    case Item::kSegment:
      return StyleOfSegment(trace, place.path->path.segments[id], theme);
    case Item::kSegmentThread:
      return {ColorOfStay(*place.path, place.path->path.segments[id])};
    case Item::kLink:
      return {place.path->path.target.frame ? theme.faint_text : theme.picked};  // Beside a red culprit.
    case Item::kCulprit:
      return {theme.alert};
    case Item::kMark:
      return {theme.AccentOf(Tint::kPath)};
    default:
      return {theme.faint_text};
  }
}

std::string LabelOf(const View& view, const Placed& place, Item item, uint32_t id) {
  const Trace& trace = view.trace();
  switch (item) {
    case Item::kRun:
      return LabelOfRun(view, trace.scheduling.RunOf(static_cast<ThreadId>(place.lane->id), id));
    case Item::kZone:
      return LabelOfZone(trace.zones.all[static_cast<ZoneId>(id)], trace.ZoneName(static_cast<ZoneId>(id)));
    case Item::kAsyncZone:
      return LabelOfZone(trace.async_zones[id], trace.strings[trace.async_zones[id].name]);
    case Item::kCall:
      return ProfiledFunctionName(trace, ObjectsOf(trace).calls[id].function);
    case Item::kJob: {
      const GpuJob& job = trace.gpu.jobs[static_cast<GpuJobId>(id)];
      if (job.work != GpuWork::kRender) return NameOf(job.work);
      if (trace.handovers.IsOnStream(static_cast<GpuJobId>(id)))
        return std::string(ShortKernelName(trace.strings[job.label]).substr(0, 256));
      if (job.process != kNone<ProcessId>) return LabelOfOwner(view, job);
      return job.thread == kNone<ThreadId> ? "" : trace.ThreadName(job.thread);
    }
    case Item::kPacket: {
      const auto flip = view.timeline().flip_of_packet.find(static_cast<GpuPacketId>(id));
      if (flip == view.timeline().flip_of_packet.end()) return {};
      const Flip& row = trace.gpu.flips[flip->second];
      return fmt::format("{}: {:#x}", trace.gpu.displays[row.display].number, row.surface);
    }
    case Item::kSegment:
      return LabelOfSegment(trace, place.path->path.segments[id]);
    case Item::kSegmentThread:
      return trace.ThreadName(place.path->path.segments[id].thread,
                              place.path->path.segments[id].range.start);
    case Item::kCulprit:
      return LabelOfCause(trace, place.path->causes.front(), place.path->path.segments[id].range.start);
    default:
      return {};
  }
}

bool IsSelected(const View& view, const Placed& place, Item item, uint32_t id) {
  const std::optional<Hit>& selected = view.selected();
  if (!selected) return false;
  if (selected->item == item && selected->id == id && selected->place.lane == place.lane) return true;
  const GpuPacketId packet = PacketOf(view.trace().gpu, *selected->item, selected->id);
  return packet != kNone<GpuPacketId> && item != Item::kQuantum &&
         packet == PacketOf(view.trace().gpu, item, id);
}

}  // namespace stallscope::timeline
