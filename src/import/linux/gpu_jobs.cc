#include "import/linux/gpu_jobs.h"

namespace stallscope::linux_import {

GpuJobId GpuJobs::Add(const Identity& identity) {
  const GpuQueueId queue = builder_.gpu.QueueOf(builder_.gpu.AdapterOf(identity.adapter), identity.queue);
  const auto [context, is_new] = contexts_.try_emplace({queue, identity.context});
  if (is_new) context->second = gpu_.contexts.Add({.handle = identity.context, .queue = queue});
  const GpuPacketId packet = gpu_.packets.Add({.sequence = identity.sequence, .context = context->second});
  return gpu_.jobs.Add(
      {.sequence = identity.sequence, .queue = queue, .context = context->second, .packet = packet});
}

GpuJobId GpuJobs::AddRetry(GpuJobId job) {
  GpuJob retry = gpu_.jobs[job];
  retry.queued = retry.ended = gpu_.packets[retry.packet].completed = kNoTime;
  retry.preempted = false;
  return gpu_.jobs.Add(retry);
}

void GpuJobs::Submit(GpuJobId job, const Record& record) {
  GpuJob& row = gpu_.jobs[job];
  if (row.submitted != kNoTime) return;
  row.submitted = gpu_.packets[row.packet].submitted = record.ts;
  row.thread = gpu_.packets[row.packet].thread = builder_.tasks.ThreadAt(record.tid(), record.ts);
  GpuContext& context = gpu_.contexts[row.context];
  if (context.first_submitter == kNone<ThreadId>) context.first_submitter = row.thread;
}

void GpuJobs::Run(GpuJobId job, const Record& record) {
  GpuJob& row = gpu_.jobs[job];
  if (row.queued == kNoTime) row.queued = record.ts;
}

void GpuJobs::NoteFeeder(GpuJobId job, const Record& record) {
  const ThreadId thread = builder_.tasks.ThreadAt(record.tid(), record.ts);
  if (thread == kNone<ThreadId> || thread == ThreadId::kIdle || thread == gpu_.jobs[job].thread) return;
  gpu_.jobs[job].feeder = thread;
  builder_.trace.threads[thread].in_kernel = true;
}

void GpuJobs::Complete(GpuJobId job, const Record& record) {
  GpuJob& row = gpu_.jobs[job];
  if (row.ended != kNoTime) return;
  row.ended = gpu_.packets[row.packet].completed = record.ts;
  builder_.Deliver(record.cpu, record.ts, {Delivery::Kind::kGpuJob, Index(job)});
}

std::optional<GpuJobId> GpuJobs::Find(Fence fence) const {
  const auto found = by_fence_.find(fence);
  if (found == by_fence_.end()) return std::nullopt;
  return found->second;
}

GpuJobId GpuJobs::FindOrAdd(Fence fence, const Identity& identity) {
  const auto [entry, is_new] = by_fence_.try_emplace(fence);
  if (is_new) entry->second = Add(identity);
  return entry->second;
}

void GpuJobs::Finish() {
  for (const auto& [job, fence] : dependencies_) {
    if (const auto awaited = Find(fence)) gpu_.dependencies.push_back({job, *awaited});
  }
  for (auto& [wait, fence] : waits_) {
    wait.job = Find(fence).value_or(kNone<GpuJobId>);
    const auto after = library_waits_.upper_bound({wait.thread, wait.range.start});
    const FenceWait* outer = after == library_waits_.begin() ? nullptr : &std::prev(after)->second;
    const bool is_inside =
        outer != nullptr && outer->thread == wait.thread && wait.range.end <= outer->range.end;
    if (!is_inside || wait.job != kNone<GpuJobId>) gpu_.fence_waits.push_back(wait);
  }
  for (const auto& [key, wait] : library_waits_) gpu_.fence_waits.push_back(wait);
}

}  // namespace stallscope::linux_import
