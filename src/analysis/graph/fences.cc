// A thread, a job, a flip or a picture waited for a job's end.
#include "analysis/graph/edge_finders.h"
#include "analysis/graph/thresholds.h"

namespace stallscope {

void graph::FindFences(const Trace& trace, const Waiting& waiting, std::vector<Edge>& edges) {
  const Gpu& gpu = trace.gpu;
  const auto add = [&](GpuJobId job, Time by, bool inferred = false) {
    if (job != kNone<GpuJobId> && gpu.jobs[job].ended != kNoTime)
      edges.push_back({EdgeKind::kFence, {job, std::min(gpu.jobs[job].ended, by)}, inferred});
  };
  if (const auto* end = std::get_if<EndOfWait>(&waiting)) {
    if (end->cause.evidence == Evidence::kGpuJob)
      add(static_cast<GpuJobId>(end->cause.detail), end->wait.wake->ts);
  } else if (const auto* stall = std::get_if<EndOfStall>(&waiting)) {
    add(stall->stall.job, stall->stall.range.end, stall->stall.inferred);
  } else if (const auto* flip = std::get_if<FlipIsReady>(&waiting)) {
    add(flip->source.job, flip->source.ready, flip->source.inferred);
  } else if (const auto* picture = std::get_if<PictureIsDone>(&waiting)) {
    add(picture->present.job, picture->by);
  } else if (const auto* start = std::get_if<StartOfJob>(&waiting)) {
    const bool is_on_stream = trace.handovers.IsOnStream(start->job);
    const Time latest = is_on_stream ? gpu.jobs[start->job].started + kCoarsestTick : start->ts;
    for (const GpuDependency& dependency :
         std::ranges::equal_range(gpu.dependencies, start->job, {}, &GpuDependency::job)) {
      const GpuJob& awaited = gpu.jobs[dependency.awaited];
      if (dependency.awaited != start->job && awaited.ended <= latest && awaited.started <= start->ts)
        add(dependency.awaited, start->ts, trace.handovers.Of(start->job).dependency_inferred);
    }
  }
}

}  // namespace stallscope
