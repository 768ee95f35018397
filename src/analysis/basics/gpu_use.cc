#include "analysis/basics/gpu_use.h"

#include <algorithm>
#include <map>

#include "analysis/basics/process_label.h"

namespace stallscope {
namespace {

Duration TimeCoveredBy(std::vector<TimeRange> ranges) {
  JoinRanges(ranges);
  Duration time = 0;
  for (const TimeRange range : ranges) time = CappedSum(time, range.length());
  return time;
}

std::string NameOfOwner(const Trace& trace, ProcessId process, ThreadId thread) {
  if (process != kNone<ProcessId>) return LabelledName(trace, process);
  return thread == kNone<ThreadId> || thread == ThreadId::kIdle ? "" : trace.ThreadName(thread);
}

}  // namespace

std::vector<GpuUser> FindGpuUsers(const Trace& trace) {
  // A thread of no known process stands for itself.
  std::map<std::pair<ProcessId, ThreadId>, std::vector<TimeRange>> jobs;
  for (const GpuQueue& queue : trace.gpu.queues) {
    for (const GpuJobId id : queue.jobs) {
      const GpuJob& job = trace.gpu.jobs[id];
      if (job.ended <= job.started) continue;
      jobs[{job.process, job.process == kNone<ProcessId> ? job.thread : kNone<ThreadId>}].push_back(
          {job.started, job.ended});
    }
  }
  std::vector<GpuUser> users;
  users.reserve(jobs.size());
  for (auto& [owner, ranges] : jobs)
    users.push_back({NameOfOwner(trace, owner.first, owner.second), TimeCoveredBy(std::move(ranges))});
  if (users.empty()) {
    std::map<std::string, Duration> totals;
    for (const GpuUsage& usage : trace.gpu.usage) {
      Duration& total = totals[trace.strings[usage.user]];
      total = CappedSum(total, usage.active);
    }
    for (const auto& [name, time] : totals) users.push_back({name, time});
  }
  std::ranges::stable_sort(users, std::greater(), &GpuUser::time);
  return users;
}

Duration GpuTimeWithin(const Gpu& gpu, TimeRange range) {
  std::vector<TimeRange> ranges;
  for (const GpuQueue& queue : gpu.queues) {
    for (const GpuJobId id : queue.jobs) {
      const TimeRange part = TimeRange{gpu.jobs[id].started, gpu.jobs[id].ended}.ClippedTo(range);
      if (part.end > part.start) ranges.push_back(part);
    }
  }
  return TimeCoveredBy(std::move(ranges));
}

bool SharesEngines(const Gpu& gpu) {
  return std::ranges::any_of(gpu.queues, [](const GpuQueue& queue) { return !queue.shared_engine.empty(); });
}

}  // namespace stallscope
