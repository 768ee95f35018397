// A context runs its packets in order. A signal packet is done once those before it are, and a wait packet
// holds back those after it until its fence is signalled.
#include "import/windows/dxgkrnl.h"

namespace stallscope::windows_import {
namespace {

std::vector<std::pair<uint64_t, uint64_t>> FencesOf(const Record& record, std::string_view object_field,
                                                    std::string_view value_field) {
  const std::vector<uint64_t> objects = record.Numbers(object_field);
  const std::vector<uint64_t> values = record.Numbers(value_field);
  std::vector<std::pair<uint64_t, uint64_t>> fences(std::min(objects.size(), values.size()));
  for (size_t i = 0; i < fences.size(); ++i) fences[i] = {objects[i], values[i]};
  return fences;
}

}  // namespace

DxgFences::DxgFences(Importer& importer) : importer_(importer), gpu_(importer.builder.trace.gpu) {
  importer.On(etl::kDxgKrnl, {297}, this, &DxgFences::OnCpuWait);
  importer.On(etl::kDxgKrnl, {300}, this, &DxgFences::OnCpuWaitEnd);
}

void DxgFences::OnWaitOrSignal(const Record& record, GpuPacketId packet) {
  GpuPacket& row = gpu_.packets[packet];
  const bool waits = row.work == GpuWork::kWait;
  const std::vector<Fence> fences = FencesOf(record, waits ? "hSyncObject" : "ObjectArray", "FenceValue");
  if (fences.empty()) return;
  std::tie(row.fence, row.fence_value) = fences.front();
  if (waits) return;
  for (const auto& [object, value] : fences) signals_[object].emplace(value, packet);
  GpuPacketId& last = last_signals_.try_emplace(row.thread, packet).first->second;
  const GpuPacket& before = gpu_.packets[last];
  if (before.context != row.context && before.completed == kNoTime &&
      Fence(before.fence, before.fence_value) == fences.front())
    twins_[packet] = last;
  last = packet;
}

void DxgFences::OnCpuWait(const Record& record) {
  const ThreadId thread = importer_.ThreadOf(record);
  // A fence that had its value already logs no end.
  last_cpu_waits_.erase(thread);
  // With an event to set, the call returns at once, and the thread need never wait for that event.
  if (thread == kNone<ThreadId> || !record.Has("hAsyncEvent") || record.Number("hAsyncEvent") != 0) return;
  std::vector<Fence> fences = FencesOf(record, "ObjectArray", "MonitoredFenceValue");
  if (fences.empty()) return;
  last_cpu_waits_[thread] = cpu_waits_.size();
  open_cpu_waits_[fences.front()].push_back(cpu_waits_.size());
  cpu_waits_.push_back({{{record.ts, kNoTime}, thread}, std::move(fences)});
}

void DxgFences::OnCpuWaitEnd(const Record& record) {
  const std::vector<Fence> fences = FencesOf(record, "SyncObjects", "FenceValues");
  if (fences.empty()) return;
  const auto open = open_cpu_waits_.extract(fences.front());
  if (!open) return;
  for (const size_t number : open.mapped()) {
    CpuWait& wait = cpu_waits_[number];
    const auto last = last_cpu_waits_.find(wait.row.thread);
    if (last != last_cpu_waits_.end() && last->second == number && wait.fences == fences)
      wait.row.range.end = record.ts;
  }
}

// A wait is released by the first signal of its object with a value at least as high. Objects are reused,
// and some always carry one value, so of equal values the last that came before the wait ended is taken.
GpuPacketId DxgFences::SignalOf(Fence fence, Time released) const {
  const auto object = signals_.find(fence.first);
  if (object == signals_.end()) return kNone<GpuPacketId>;
  const auto first = object->second.lower_bound({fence.second, GpuPacketId{}});
  if (first == object->second.end()) return kNone<GpuPacketId>;
  const auto later = std::ranges::partition_point(gpu_.packets, [&](const GpuPacket& packet) {
    return (packet.submitted == kNoTime ? packet.completed : packet.submitted) <=
           (released == kNoTime ? kMaxTime : released);
  });
  const auto after =
      object->second.lower_bound({first->first, static_cast<GpuPacketId>(later - gpu_.packets.begin())});
  return after == first ? kNone<GpuPacketId> : std::prev(after)->second;
}

GpuJobId DxgFences::LastJobOf(GpuPacketId packet) const {
  return packet == kNone<GpuPacketId> ? kNone<GpuJobId> : last_jobs_[Index(packet)];
}

// A job that outlasted the wait did not end it: the CPU did, or a signal that is not in the trace.
GpuJobId DxgFences::JobBehind(GpuPacketId signal, Time released) const {
  const GpuJobId job = LastJobOf(signal);
  return job != kNone<GpuJobId> && released != kNoTime && gpu_.jobs[job].ended > released ? kNone<GpuJobId>
                                                                                          : job;
}

GpuJobId DxgFences::Later(GpuJobId a, GpuJobId b) const {
  if (a == kNone<GpuJobId> || b == kNone<GpuJobId>) return a == kNone<GpuJobId> ? b : a;
  return gpu_.jobs[b].ended > gpu_.jobs[a].ended ? b : a;
}

// Depth first, because a wait may be submitted before its signal. Each packet is entered once, so a cycle
// ends.
void DxgFences::FindLastJobs() {
  last_jobs_.assign(gpu_.packets.size(), kNone<GpuJobId>);
  std::vector<bool> entered(gpu_.packets.size());
  for (const GpuJob& job : gpu_.jobs) {
    if (job.packet == kNone<GpuPacketId>) continue;
    last_jobs_[Index(job.packet)] = gpu_.jobs.IdOf(job);
    entered[Index(job.packet)] = true;
  }
  std::vector<GpuPacketId> previous(gpu_.packets.size(), kNone<GpuPacketId>);
  std::vector<GpuPacketId> last_in_context(gpu_.contexts.size(), kNone<GpuPacketId>);
  for (const GpuPacket& packet : gpu_.packets) {
    const GpuPacketId id = gpu_.packets.IdOf(packet);
    if (packet.submitted != kNoTime)
      previous[Index(id)] = std::exchange(last_in_context[Index(packet.context)], id);
  }
  const auto is_new = [&](GpuPacketId id) { return id != kNone<GpuPacketId> && !entered[Index(id)]; };
  std::vector<GpuPacketId> stack;
  for (const GpuPacket& root : gpu_.packets) {
    if (is_new(gpu_.packets.IdOf(root))) stack.push_back(gpu_.packets.IdOf(root));
    while (!stack.empty()) {
      const GpuPacketId id = stack.back();
      const GpuPacket& packet = gpu_.packets[id];
      entered[Index(id)] = true;
      const auto twin = twins_.find(id);
      const std::array awaited{previous[Index(id)], twin == twins_.end() ? kNone<GpuPacketId> : twin->second,
                               packet.signalled_by};
      if (const auto* next = std::ranges::find_if(awaited, is_new); next != awaited.end()) {
        stack.push_back(*next);
        continue;
      }
      last_jobs_[Index(id)] = Later(Later(LastJobOf(awaited[0]), LastJobOf(awaited[1])),
                                    JobBehind(packet.signalled_by, packet.completed));
      stack.pop_back();
    }
  }
}

// The waits since a context's last work go to its next. A preempted packet had waited before its first job.
void DxgFences::AddDependencies() {
  std::vector<GpuJobId> first_jobs(gpu_.packets.size(), kNone<GpuJobId>);
  for (const GpuJob& job : gpu_.jobs) {
    if (job.packet != kNone<GpuPacketId> && first_jobs[Index(job.packet)] == kNone<GpuJobId>)
      first_jobs[Index(job.packet)] = gpu_.jobs.IdOf(job);
  }
  std::vector<std::set<GpuJobId>> awaited_by_context(gpu_.contexts.size());
  for (const GpuPacket& packet : gpu_.packets) {
    std::set<GpuJobId>& awaited = awaited_by_context[Index(packet.context)];
    if (const GpuJobId job = JobBehind(packet.signalled_by, packet.completed); job != kNone<GpuJobId>)
      awaited.insert(job);
    const GpuJobId job = first_jobs[Index(gpu_.packets.IdOf(packet))];
    if (job == kNone<GpuJobId>) continue;
    for (const GpuJobId other : std::exchange(awaited, {})) {
      if (gpu_.jobs[other].context != packet.context) gpu_.dependencies.push_back({job, other});
    }
  }
}

void DxgFences::Finish() {
  for (GpuPacket& packet : gpu_.packets) {
    if (packet.work == GpuWork::kWait)
      packet.signalled_by = SignalOf({packet.fence, packet.fence_value}, packet.completed);
  }
  FindLastJobs();
  AddDependencies();
  for (CpuWait& wait : cpu_waits_) {
    const Time released = wait.row.range.end;
    if (released == kNoTime) continue;
    for (const Fence& fence : wait.fences)
      wait.row.job = Later(wait.row.job, JobBehind(SignalOf(fence, released), released));
    gpu_.fence_waits.push_back(wait.row);
  }
}

}  // namespace stallscope::windows_import
