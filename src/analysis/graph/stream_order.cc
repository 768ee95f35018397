// The jobs of a CUDA stream run in order, whoever launched them.
#include "analysis/graph/edge_finders.h"
#include "analysis/graph/thresholds.h"

namespace stallscope {

GpuJobId JobAheadOf(const Gpu& gpu, GpuJobId id, Time ts) {
  const std::vector<GpuJobId>& jobs = gpu.queues[gpu.jobs[id].queue].jobs;
  const auto running =
      std::ranges::upper_bound(jobs, ts, {}, [&](GpuJobId job) { return gpu.jobs[job].ended; });
  // Jobs of one stream can overlap. Those of no length can share an instant, and then go by their ids.
  const auto is_ahead = [&](GpuJobId other) {
    return std::pair(gpu.jobs[other].started, other) < std::pair(std::min(ts, gpu.jobs[id].started), id);
  };
  for (auto other = running; other != jobs.end() && other - running < graph::kMostOverlapping; ++other) {
    if (is_ahead(*other)) return *other;
  }
  for (auto other = running; other != jobs.begin() && running - other < graph::kMostOverlapping;) {
    if (is_ahead(*--other)) return *other;
  }
  return kNone<GpuJobId>;
}

void graph::FindStreamOrder(const Trace& trace, const Waiting& waiting, std::vector<Edge>& edges) {
  const auto* start = std::get_if<StartOfJob>(&waiting);
  if (start == nullptr || !trace.handovers.IsOnStream(start->job)) return;
  // Its end, or the moment at which it let this one overlap it.
  if (const GpuJobId ahead = JobAheadOf(trace.gpu, start->job, start->ts); ahead != kNone<GpuJobId>)
    edges.push_back({EdgeKind::kQueueOrder, {ahead, std::min(trace.gpu.jobs[ahead].ended, start->ts)}});
}

}  // namespace stallscope
