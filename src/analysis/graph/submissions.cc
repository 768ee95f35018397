// A thread handed work to a GPU, a display or a disk.
#include "analysis/graph/edge_finders.h"

namespace stallscope {

bool HasSubmission(const GpuJob& job) {
  return job.submitted != kNoTime && job.thread != kNone<ThreadId> && job.thread != ThreadId::kIdle;
}

void graph::FindSubmission(const Trace& trace, const Waiting& waiting, std::vector<Edge>& edges) {
  const auto add = [&](ThreadId thread, Time ts, bool inferred = false) {
    if (thread != kNone<ThreadId> && thread != ThreadId::kIdle && ts != kNoTime)
      edges.push_back({EdgeKind::kSubmission, {thread, ts}, inferred});
  };
  if (const auto* start = std::get_if<StartOfJob>(&waiting)) {
    // On a stream, `submitted` is only the start of the call that launches it.
    const GpuJob& job = trace.gpu.jobs[start->job];
    add(job.thread, std::min(trace.handovers.IsOnStream(start->job) ? job.queued : job.submitted, start->ts));
  } else if (const auto* flip = std::get_if<FlipIsReady>(&waiting)) {
    const FlipSource& source = flip->source;
    if (source.worker != kNone<ThreadId>) return add(source.worker, source.ready);
    add(source.thread, source.requested, source.inferred);
  } else if (const auto* picture = std::get_if<PictureIsDone>(&waiting)) {
    const TimeRange call = picture->present.call;
    add(picture->present.thread, call.end <= picture->by ? call.end : call.start);
  } else if (const auto* disk = std::get_if<StartOfRequest>(&waiting)) {
    add(trace.disk_requests[disk->request].thread, trace.disk_requests[disk->request].issued);
  }
}

}  // namespace stallscope
