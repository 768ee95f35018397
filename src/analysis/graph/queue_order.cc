// A GPU's hardware queue runs one job at a time, of whichever program.
#include "analysis/graph/edge_finders.h"
#include "analysis/graph/thresholds.h"

namespace stallscope {

bool AreOfOneProgram(const GpuJob& a, const GpuJob& b) {
  return a.context == b.context || (a.thread == b.thread && a.thread != kNone<ThreadId>) ||
         (a.process == b.process && a.process != kNone<ProcessId>);
}

// The job just ahead, every rival since the submission, and the program's own last job.
void graph::FindQueueOrder(const Trace& trace, const Waiting& waiting, std::vector<Edge>& edges) {
  const auto* start = std::get_if<StartOfJob>(&waiting);
  if (start == nullptr || trace.handovers.IsOnStream(start->job)) return;
  const Gpu& gpu = trace.gpu;
  const GpuJob& job = gpu.jobs[start->job];
  if (job.started == kNoTime || job.queue == kNone<GpuQueueId>) return;
  const std::vector<GpuJobId>& jobs = gpu.queues[job.queue].jobs;
  const Time submitted = job.submitted == kNoTime ? job.started : job.submitted;
  auto ahead = std::ranges::upper_bound(jobs, start->ts, {}, [&](GpuJobId id) { return gpu.jobs[id].ended; });
  bool is_nearest = true;
  for (int earlier = 0; ahead != jobs.begin() && earlier < kEarlierJobsLookedAt;) {
    if (*--ahead == start->job) continue;
    const GpuJob& other = gpu.jobs[*ahead];
    const bool is_own = AreOfOneProgram(job, other) && HasSubmission(other) && other.started < start->ts;
    const bool held_it_up = other.ended > submitted;
    if (std::exchange(is_nearest, false) || is_own || held_it_up)
      edges.push_back({.kind = EdgeKind::kQueueOrder, .arrival = {*ahead, other.ended}, .is_rival = !is_own});
    if (is_own) return;
    earlier += held_it_up ? 0 : 1;
  }
}

}  // namespace stallscope
