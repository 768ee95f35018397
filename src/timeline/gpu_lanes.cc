#include <fmt/core.h>

#include "timeline/lanes.h"
#include "timeline/staircase.h"

namespace stallscope::timeline {
namespace {

// An entry that never ends is drawn to the end of the trace only if nothing after it ends either.
// Otherwise its end was lost, and drawing it would raise the whole pile.
void AddStaircase(std::vector<QueueEntry> entries, Item item, Time trace_end, Lane& lane) {
  std::erase_if(entries, [](const QueueEntry& entry) { return entry.range.start == kNoTime; });
  for (auto entry = entries.rbegin(); entry != entries.rend() && entry->range.end == kNoTime; ++entry)
    entry->range.end = trace_end;
  std::erase_if(entries, [](const QueueEntry& entry) { return entry.range.end == kNoTime; });
  std::vector<Track> rows = BuildStaircase(entries);
  for (size_t row = 0; row < rows.size(); ++row) lane.Add(item, row, std::move(rows[row]));
}

Lane HardwareQueueLane(const Trace& trace, const GpuQueue& queue) {
  Lane lane{Lane::Kind::kHardwareQueue, Index(trace.gpu.queues.IdOf(queue)), queue.name,
            queue.inferred ? "inferred from packet ids" : ""};
  std::vector<QueueEntry> entries;
  Track quantum;
  for (const GpuJobId id : queue.jobs) {
    const GpuJob& job = trace.gpu.jobs[id];
    entries.push_back({{job.queued == kNoTime ? job.started : std::min(job.queued, job.started), job.ended},
                       Index(id),
                       job.started});
    quantum.Add({job.started, job.ended}, Index(id));
  }
  AddStaircase(std::move(entries), Item::kJob, trace.info.range.end, lane);
  lane.Add(Item::kQuantum, 0, std::move(quantum));
  return lane;
}

Lane FlipQueueLane(const Trace& trace, const Display& display) {
  const DisplayId id = trace.gpu.displays.IdOf(display);
  Lane lane{Lane::Kind::kFlipQueue, Index(id), fmt::format("Display {}", display.number)};
  Track vsyncs;
  for (uint32_t index = 0; index < display.vsyncs.size(); ++index)
    vsyncs.Add({display.vsyncs[index], display.vsyncs[index]}, index);
  lane.Add(Item::kVsync, 0, std::move(vsyncs));
  std::vector<QueueEntry> entries;
  for (const Flip& flip : trace.gpu.flips) {
    if (flip.display != id) continue;
    const Time first_seen =
        flip.requested != kNoTime ? flip.requested : (flip.ready != kNoTime ? flip.ready : flip.shown);
    entries.push_back({{first_seen, flip.shown}, Index(trace.gpu.flips.IdOf(flip))});
  }
  AddStaircase(std::move(entries), Item::kFlip, trace.info.range.end, lane);
  return lane;
}

Track UnionOf(std::vector<TimeRange> ranges) {
  std::ranges::sort(ranges, {}, &TimeRange::start);
  Track track;
  for (const TimeRange range : ranges) track.Add(range, 0);
  return track;
}

}  // namespace

std::vector<Area> BuildAdapterAreas(const Trace& trace) {
  const Gpu& gpu = trace.gpu;
  std::vector<Area> areas;
  for (const std::string& adapter : gpu.adapters) {
    const std::string suffix = gpu.adapters.size() > 1 || adapter != "GPU" ? ": " + adapter : "";
    areas.push_back({"GPU Hardware Queue" + suffix, Tint::kHardware, true});
    areas.push_back({"Flip Queue" + (gpu.adapters.size() > 1 ? suffix : ""), Tint::kFlips, true});
  }
  for (const GpuQueue& queue : gpu.queues) {
    if (!queue.jobs.empty()) areas[2 * queue.adapter].lanes.push_back(HardwareQueueLane(trace, queue));
  }
  for (const Display& display : gpu.displays)
    areas[2 * display.adapter + 1].lanes.push_back(FlipQueueLane(trace, display));
  for (Area& area : areas) {
    std::ranges::stable_sort(area.lanes, {}, [](const Lane& lane) {
      return std::pair(lane.label.size() * (lane.kind == Lane::Kind::kFlipQueue), lane.label);
    });
  }
  std::erase_if(areas, [](const Area& area) { return area.lanes.empty(); });
  if (const Missing* missing = trace.FindMissing(Data::kGpuJobs)) {
    areas.insert(areas.begin(), {"GPU Hardware Queue", Tint::kHardware, true})
        ->lanes.push_back(NoteLane(*missing));
  }
  if (const Missing* missing = trace.FindMissing(Data::kVsyncs); missing != nullptr && gpu.displays.empty()) {
    areas.emplace_back(Area{"Flip Queue", Tint::kFlips, true}).lanes.push_back(NoteLane(*missing));
  }
  return areas;
}

std::vector<Lane> BuildContextLanes(const Trace& trace) {
  const Gpu& gpu = trace.gpu;
  std::vector<std::vector<QueueEntry>> entries(gpu.contexts.size());
  std::vector<std::vector<TimeRange>> on_gpu(gpu.contexts.size());
  for (const GpuPacket& packet : gpu.packets) {
    if (packet.submitted != kNoTime)
      entries[Index(packet.context)].push_back(
          {{packet.submitted, packet.completed}, Index(gpu.packets.IdOf(packet))});
  }
  for (const GpuJob& job : gpu.jobs) {
    if (job.started != kNoTime && job.ended != kNoTime)
      on_gpu[Index(job.context)].push_back({job.started, job.ended});
  }
  std::vector<Lane> lanes;
  for (const GpuContext& context : gpu.contexts) {
    const uint32_t id = Index(gpu.contexts.IdOf(context));
    Lane lane{
        Lane::Kind::kContext, id,
        context.queue == kNone<GpuQueueId> ? "Context" : "Context on " + gpu.queues[context.queue].name};
    lane.detail = context.process == kNone<ProcessId> && context.first_submitter != kNone<ThreadId>
                      ? trace.ThreadName(context.first_submitter)
                      : fmt::format("{:#x}", context.handle);
    AddStaircase(std::move(entries[id]), Item::kPacket, trace.info.range.end, lane);
    lane.on_gpu = UnionOf(std::move(on_gpu[id]));
    if (!lane.bands.empty()) lanes.push_back(std::move(lane));
  }
  return lanes;
}

}  // namespace stallscope::timeline
