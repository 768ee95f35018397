#include "import/common/gpu_tables.h"

#include <set>

#include "base/text.h"

namespace stallscope {

uint32_t GpuTables::AdapterOf(const std::string& name) {
  const auto [entry, is_new] = adapters_.try_emplace(name, trace_.gpu.adapters.size());
  if (is_new) trace_.gpu.adapters.push_back(ValidUtf8(name));
  return entry->second;
}

GpuQueueId GpuTables::QueueOf(uint32_t adapter, const std::string& name) {
  const auto [entry, is_new] = queues_.try_emplace({adapter, name});
  if (is_new) entry->second = trace_.gpu.queues.Add({adapter, ValidUtf8(name)});
  return entry->second;
}

DisplayId GpuTables::DisplayOf(uint32_t adapter, uint32_t number) {
  const auto [entry, is_new] = displays_.try_emplace({adapter, number});
  if (is_new) entry->second = trace_.gpu.displays.Add({adapter, number});
  return entry->second;
}

void GpuTables::OrderJobs() {
  Gpu& gpu = trace_.gpu;
  std::vector<GpuJobId> ended;
  for (const GpuJob& job : gpu.jobs) {
    if (job.ended != kNoTime && job.queue != kNone<GpuQueueId>) ended.push_back(gpu.jobs.IdOf(job));
  }
  SortRuns(ended, [&](GpuJobId job) { return gpu.jobs[job].ended; });
  std::vector<Time> previous_end(gpu.queues.size(), kNoTime);
  for (const GpuJobId id : ended) {
    GpuJob& job = gpu.jobs[id];
    const Time queue_free = std::exchange(previous_end[Index(job.queue)], job.ended);
    if (job.started == kNoTime && job.queued != kNoTime) {
      job.started = std::min(std::max(job.queued, queue_free), job.ended);
      job.inferred = true;
    }
    if (job.started != kNoTime) gpu.queues[job.queue].jobs.push_back(id);
  }
}

void GpuTables::Finish() {
  Gpu& gpu = trace_.gpu;
  for (GpuContext& context : gpu.contexts) {
    if (context.process == kNone<ProcessId> && context.first_submitter != kNone<ThreadId>) {
      context.process = trace_.threads[context.first_submitter].process;
    }
  }
  for (GpuJob& job : gpu.jobs) {
    if (job.process == kNone<ProcessId> && job.thread != kNone<ThreadId>)
      job.process = trace_.threads[job.thread].process;
    if (job.context == kNone<GpuContextId>) continue;
    if (job.process == kNone<ProcessId> && job.thread == kNone<ThreadId>)
      job.process = gpu.contexts[job.context].process;
    if (job.queue == kNone<GpuQueueId>) job.queue = gpu.contexts[job.context].queue;
  }
  OrderJobs();
  std::ranges::stable_sort(gpu.dependencies, {}, &GpuDependency::job);
  std::ranges::stable_sort(gpu.fence_waits, {},
                           [](const FenceWait& wait) { return std::pair(wait.thread, wait.range.start); });

  std::map<std::string, int> uses;
  for (const GpuQueue& queue : gpu.queues) ++uses[queue.name];
  for (GpuQueue& queue : gpu.queues) {
    if (uses[queue.name] > 1) queue.name += " on " + gpu.adapters[queue.adapter];
  }
  std::set<uint32_t> numbers;
  std::vector<Display*> clashing;
  for (Display& display : gpu.displays) {
    std::ranges::sort(display.vsyncs);
    if (!numbers.insert(display.number).second) clashing.push_back(&display);
  }
  for (Display* display : clashing) display->number = *numbers.insert(*numbers.rbegin() + 1).first;
}

}  // namespace stallscope
