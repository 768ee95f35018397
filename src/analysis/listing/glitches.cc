#include "analysis/listing/glitches.h"

#include <fmt/core.h>

#include "analysis/spans/frame_name.h"

namespace stallscope::listing {
namespace {

using Kind = Glitch::Kind;

constexpr Duration kLongInterrupt = kMillisecond;
constexpr Duration kLongGpuJob = 100 * kMillisecond;
constexpr Duration kGpuHang = 2 * kSecond;  // When Windows, by default, resets the GPU.
constexpr Duration kSlowDisk = 100 * kMillisecond;
constexpr Duration kLateStart = 100 * kMillisecond;

void AddFrames(const Trace& trace, const Frames& frames, std::vector<Glitch>& glitches) {
  for (size_t number = 0; number < frames.all.size(); ++number) {
    const Frame& frame = frames.all[number];
    if (!frame.is_late() && frame.status != Frame::Status::kDropped) continue;
    std::string name = FrameName(trace, frames, number) + " of " + frames.streams[frame.stream].name;
    name[0] = static_cast<char>(std::toupper(name[0]));
    if (frame.is_late()) {
      glitches.push_back(
          {Kind::kLateFrame, frame.range.end, frame.range.length(), frame.thread,
           fmt::format("{} {} {}; {} is {}", name, frame.is_open ? "had not ended after" : "took",
                       FormatDuration(frame.range.length()), frames.budget ? "the budget" : "typical",
                       FormatDuration(frames.budget.value_or(frame.typical)))});
    } else {
      glitches.push_back(
          {Kind::kDroppedFrame, frame.range.end, std::nullopt, frame.thread, name + " was never shown"});
    }
  }
}

void AddGpuJobs(const Trace& trace, std::vector<Glitch>& glitches) {
  for (const GpuJob& job : trace.gpu.jobs) {
    if (job.ended == kNoTime) continue;
    const auto name = [&] {
      return job.queue == kNone<GpuQueueId> ? "A GPU job" : "A job on " + trace.gpu.queues[job.queue].name;
    };
    if (job.faulted)
      glitches.push_back({Kind::kGpuFault, job.ended, std::nullopt, job.thread, name() + " faulted"});
    if (job.started == kNoTime) continue;
    const TimeRange ran{job.started, job.ended};
    // Across a loss, this end may be another job's.
    if (ran.length() < kLongGpuJob || OverlapsAny(trace.scheduling.gaps, ran)) continue;
    glitches.push_back({ran.length() < kGpuHang ? Kind::kLongGpuJob : Kind::kGpuHang, ran.start, ran.length(),
                        job.thread,
                        fmt::format("{} ran for {}{}", name(), FormatDuration(ran.length()),
                                    job.inferred ? " (its start is inferred)" : "")});
  }
}

// Only on a queue whose jobs are otherwise seen to end. Those behind it merely wait, and a job whose program
// has gone may just lack its last event.
void AddUnendedGpuJobs(const Trace& trace, std::vector<Glitch>& glitches) {
  std::map<GpuQueueId, const GpuJob*> oldest;
  for (const GpuJob& job : trace.gpu.jobs) {
    if (job.ended != kNoTime || job.queued == kNoTime || job.queue == kNone<GpuQueueId>) continue;
    const std::vector<GpuJobId>& ended = trace.gpu.queues[job.queue].jobs;
    if (ended.empty() || trace.gpu.jobs[ended.back()].queued > job.queued) continue;
    const GpuJob*& first = oldest[job.queue];
    if (first == nullptr || job.queued < first->queued) first = &job;
  }
  for (const auto& [id, job] : oldest) {
    const GpuQueue& queue = trace.gpu.queues[id];
    const Time gone = job->process == kNone<ProcessId> ? kNoTime : trace.processes[job->process].end;
    const TimeRange ran{std::max({job->queued, job->started, trace.gpu.jobs[queue.jobs.back()].ended}),
                        gone == kNoTime ? trace.info.range.end : gone};
    if (ran.length() < kGpuHang || OverlapsAny(trace.scheduling.gaps, ran)) continue;
    glitches.push_back(
        {Kind::kGpuHang, ran.start, ran.length(), job->thread,
         fmt::format("A job on {} had not ended after {}", queue.name, FormatDuration(ran.length()))});
  }
}

void AddLosses(const Cpu& cpu, std::vector<Glitch>& glitches) {
  for (const TimeRange gap : cpu.gaps) {
    glitches.push_back({Kind::kLostEvents, gap.start, gap.length(), kNone<ThreadId>,
                        fmt::format("CPU {} lost events for {}", cpu.index, FormatDuration(gap.length()))});
  }
  for (size_t nth = 0; nth < cpu.RecordedCount() && !cpu.inferred_rows.empty(); ++nth) {
    const Run run = cpu.RecordedRunAfter(nth);
    if (!run.broken || run.thread == kNone<ThreadId> || OverlapsAny(cpu.gaps, run.range)) continue;
    glitches.push_back(
        {Kind::kBrokenSwitch, run.range.end, std::nullopt, kNone<ThreadId>,
         fmt::format("CPU {} switched from a thread that was not running, so a switch was not logged",
                     cpu.index)});
  }
}

// Each is charged only its own time, so that a long interrupt does not accuse the DPC that it broke into.
void AddInterrupts(const Cpu& cpu, std::vector<Glitch>& glitches) {
  const TimedRows<Interrupt>& all = cpu.interrupts;
  for (size_t row = 0; row < all.size(); ++row) {
    const TimeRange range{all.ts[row], all.rows[row].end};
    if (range.length() < kLongInterrupt || OverlapsAny(cpu.gaps, range)) continue;
    Duration own = range.length();
    for (size_t inner = row + 1; inner < all.size() && all.ts[inner] < range.end; ++inner) {
      if (all.rows[inner].parent == row) own -= all.rows[inner].end - all.ts[inner];
    }
    if (own < kLongInterrupt) continue;
    const InterruptSource& source = cpu.interrupt_sources[all.rows[row].source];
    glitches.push_back({source.level == Level::kHardware ? Kind::kLongInterrupt : Kind::kLongDpc, range.start,
                        own, kNone<ThreadId>,
                        fmt::format("CPU {} spent {} in {}", cpu.index, FormatDuration(own), source.name)});
  }
}

void AddDiskRequests(const Trace& trace, std::vector<Glitch>& glitches) {
  for (const DiskRequest& request : trace.disk_requests) {
    if (request.issued == kNoTime || request.completed == kNoTime) continue;
    const TimeRange range{request.issued, request.completed};
    if (range.length() < kSlowDisk || OverlapsAny(trace.scheduling.gaps, range)) continue;
    const std::string& target = trace.strings[request.file == StringId::kEmpty ? request.disk : request.file];
    glitches.push_back({Kind::kSlowDisk, range.start, range.length(), request.thread,
                        fmt::format("A disk {} took {}{}{}", NameOf(request.kind),
                                    FormatDuration(range.length()), target.empty() ? "" : ": ", target)});
  }
}

}  // namespace

std::string_view NameOf(Glitch::Kind kind) {
  constexpr std::string_view kNames[] = {"late_frame",    "gpu_fault",     "gpu_hang",   "lost_events",
                                         "broken_switch", "dropped_frame", "long_dpc",   "long_interrupt",
                                         "long_gpu_job",  "slow_disk",     "overwritten"};
  return kNames[static_cast<size_t>(kind)];
}

std::vector<Glitch> FindGlitches(const Trace& trace, const Frames& frames) {
  std::vector<Glitch> glitches;
  AddFrames(trace, frames, glitches);
  AddGpuJobs(trace, glitches);
  AddUnendedGpuJobs(trace, glitches);
  for (const Cpu& cpu : trace.scheduling.cpus) {
    AddLosses(cpu, glitches);
    AddInterrupts(cpu, glitches);
  }
  AddDiskRequests(trace, glitches);
  // Nothing marks a ring that has wrapped, and CPUs never begin quite together.
  if (const Time whole_from = trace.scheduling.rings_whole_from;
      whole_from >= trace.info.range.start + kLateStart) {
    glitches.push_back(
        {Kind::kOverwritten, whole_from, std::nullopt, kNone<ThreadId>,
         "A busy CPU's events begin only here, so its ring buffer may have dropped earlier ones"});
  }
  std::ranges::stable_sort(glitches, {}, &Glitch::ts);
  return glitches;
}

}  // namespace stallscope::listing
