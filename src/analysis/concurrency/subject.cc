#include "analysis/concurrency/subject.h"

#include <fmt/core.h>

#include <map>
#include <tuple>

#include "analysis/basics/target.h"

namespace stallscope::concurrency {
namespace {

struct Work {
  Duration cpu_time = 0;
  Duration gpu_time = 0;
  size_t samples = 0;
};

Duration TimeOnGpu(const GpuJob& job) {
  return job.started == kNoTime || job.ended == kNoTime ? 0 : std::max<Duration>(0, job.ended - job.started);
}

// Sums of a damaged file's times must not overflow.
void Grow(Duration& sum, Duration more) { sum = CappedSum(sum, more); }

std::vector<Work> WorkByThread(const Trace& trace) {
  std::vector<Work> work(trace.threads.size());
  for (const Cpu& cpu : trace.scheduling.cpus) {
    for (size_t number = 0; number < cpu.RunCount(); ++number) {
      const Run run = cpu.RunAt(number);
      if (!run.broken && run.thread != kNone<ThreadId>)
        Grow(work[Index(run.thread)].cpu_time, run.range.length());
    }
  }
  for (const GpuJob& job : trace.gpu.jobs) {
    if (job.thread != kNone<ThreadId>) Grow(work[Index(job.thread)].gpu_time, TimeOnGpu(job));
  }
  for (const Sample& sample : trace.samples) {
    if (sample.thread != kNone<ThreadId>) ++work[Index(sample.thread)].samples;
  }
  return work;
}

void AddThread(const Trace& trace, ThreadId thread, const Work& work, Subject& subject) {
  subject.in_kernel = trace.threads[thread].in_kernel && (subject.in_kernel || subject.threads.empty());
  subject.threads.push_back(thread);
  Grow(subject.cpu_time, work.cpu_time);
  if (subject.process == kNone<ProcessId>) Grow(subject.gpu_time, work.gpu_time);
  subject.samples += work.samples;
  subject.has_zones = subject.has_zones || !trace.zones.LevelsOf(thread).empty();
}

std::string Numbered(std::string_view prefix, int32_t number, size_t lifetime) {
  return lifetime <= 1 ? fmt::format("{}:{}", prefix, number)
                       : fmt::format("{}:{}#{}", prefix, number, lifetime);
}

// A process with nothing to show is left out.
std::vector<Subject> ListProcesses(const Trace& trace, const std::vector<Work>& work) {
  std::map<ProcessId, Subject> by_process;
  const auto subject_of = [&](ProcessId process) -> Subject& {
    return by_process.try_emplace(process, Subject{.process = process}).first->second;
  };
  for (uint32_t index = 1; index < trace.threads.size(); ++index) {
    const auto thread = static_cast<ThreadId>(index);
    AddThread(trace, thread, work[index], subject_of(trace.threads[thread].process));
  }
  for (const GpuJob& job : trace.gpu.jobs) {
    if (job.process != kNone<ProcessId>) Grow(subject_of(job.process).gpu_time, TimeOnGpu(job));
  }
  by_process.erase(ProcessId::kIdle);
  std::vector<Subject> subjects;
  std::map<int32_t, size_t> lifetimes;
  for (auto& [process, subject] : by_process) {
    if (process == kNone<ProcessId>) {
      subject.key = "unrecorded";
      subject.label = "Threads whose process is not recorded";
    } else {
      const int32_t pid = trace.PidOf(process);
      subject.key = Numbered("process", pid, ++lifetimes[pid]);
      subject.label = ProcessLabel(trace, process);
    }
    subjects.push_back(std::move(subject));
  }
  return subjects;
}

}  // namespace

std::vector<Subject> ListSubjects(const Trace& trace) {
  const std::vector<Work> work = WorkByThread(trace);
  std::vector<Subject> subjects = ListProcesses(trace, work);
  for (uint32_t index = 1; index < trace.threads.size(); ++index) {
    const auto thread = static_cast<ThreadId>(index);
    if (trace.threads[thread].process != kNone<ProcessId> || work[index].cpu_time + work[index].gpu_time == 0)
      continue;
    subjects.push_back({.is_lone_thread = true,
                        .key = ThreadKey(trace, thread),
                        .label = ThreadLabel(trace, thread) + ", one thread"});
    AddThread(trace, thread, work[index], subjects.back());
  }
  std::ranges::stable_sort(subjects, std::greater(), [](const Subject& subject) {
    return std::tuple(!subject.is_lone_thread, !subject.in_kernel, subject.cpu_time + subject.gpu_time,
                      subject.samples);
  });
  return subjects;
}

size_t LikeliestSubject(const Trace& trace, const std::vector<Subject>& subjects) {
  const std::set<ProcessId> target = ProcessesOfTarget(trace);
  auto found = std::ranges::find_if(subjects,
                                    [&](const Subject& subject) { return target.contains(subject.process); });
  if (found == subjects.end()) found = std::ranges::find_if(subjects, &Subject::has_zones);
  return found == subjects.end() ? 0 : found - subjects.begin();
}

std::string ThreadKey(const Trace& trace, ThreadId thread) {
  const int32_t tid = trace.TidOf(thread);
  size_t lifetime = 1;
  const auto [first, last] = trace.threads_by_tid.equal_range(tid);
  for (auto entry = first; entry != last && entry->second != thread; ++entry) ++lifetime;
  return Numbered("thread", tid, lifetime);
}

}  // namespace stallscope::concurrency
