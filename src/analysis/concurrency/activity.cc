#include "analysis/concurrency/activity.h"

#include <fmt/core.h>

#include <atomic>
#include <map>

#include "analysis/waits/blocking.h"
#include "base/parallel.h"

namespace stallscope::concurrency {
namespace {

class Progress {
 public:
  static constexpr size_t kStep = 1 << 14;

  Progress(const KeepGoing& keep_going, size_t total) : keep_going_(keep_going), total_(total + 1) {}

  // Call it with each run's number. False: stop.
  bool At(size_t number) {
    if (number % kStep != 0 || !keep_going_) return true;
    const size_t done = done_ += number == 0 ? 0 : kStep;
    if (!keep_going_(static_cast<double>(done) / static_cast<double>(total_))) stopped_ = true;
    return !stopped_;
  }
  bool stopped() const { return stopped_; }

 private:
  const KeepGoing& keep_going_;
  size_t total_;
  std::atomic<size_t> done_ = 0;
  std::atomic<bool> stopped_ = false;
};

// Calls `add(until, is_lost)` for the parts of `range` in order.
void SplitByGaps(const std::vector<TimeRange>& gaps, TimeRange range, auto add) {
  for (auto gap = FirstEndingAfter(gaps, range.start); gap != gaps.end() && gap->start < range.end; ++gap) {
    add(gap->start, false);
    add(std::min(gap->end, range.end), true);
  }
  add(range.end, false);
}

void AddWait(const Trace& trace, const Blocking& blocking, Time until, Strip& states) {
  const Wait& wait = blocking.wait;
  states.Add(std::min(wait.known_since, until), State::kUnknown);
  states.Add(wait.runnable == kNoTime ? until : std::min(wait.runnable, until), StateOf(blocking.kind));
  const State runnable = wait.preempted ? StateOf(blocking.kind) : State::kReady;
  std::vector<SeenPart> parts;
  if (!wait.is_whole) SplitBySeen(trace, wait, {states.range().end, until}, parts);
  for (const SeenPart& part : parts)
    states.Add(part.range.end, part.doubt == Evidence::kNone ? runnable : State::kUnknown);
  states.Add(until, runnable);
}

ThreadActivity ReadThread(const Trace& trace, ThreadId thread, TimeRange covered, Progress& progress) {
  const Scheduling& scheduling = trace.scheduling;
  const Thread& row = trace.threads[thread];
  const size_t runs = scheduling.RunCount(thread);
  TimeRange life = covered.ClippedTo({row.start, row.end == kNoTime ? kMaxTime : row.end});
  if (runs > 0) life.start = std::min(life.start, scheduling.RunOf(thread, 0).range.start);
  ThreadActivity activity{thread, Strip(life.start)};
  BlockingReader reader(trace);
  for (size_t number = 0; number < runs && progress.At(number); ++number) {
    const Blocking blocking = reader.Before(thread, number);
    const Run run = CheckedRun(trace, thread, number);
    AddWait(trace, blocking, run.range.start, activity.states);
    const Time start = run.range.start;
    if (run.switched_in) activity.switch_ins.push_back(start);
    if (const std::optional<Run>& before = blocking.wait.before;
        blocking.wait.is_whole && before->cpu != run.cpu)
      activity.moves.push_back(start);
    if (run.broken) continue;  // The next wait is unknown until it is known to have begun.
    SplitByGaps(scheduling.cpus[run.cpu].gaps, run.range, [&](Time until, bool is_lost) {
      activity.states.Add(until, is_lost ? State::kUnknown : State::kExecution);
    });
  }
  const Switch* last = runs == 0 ? nullptr : scheduling.RunOf(thread, runs - 1).closing;
  if (last == nullptr || last->prev_state != LeaveState::kExited)
    AddWait(trace, reader.Before(thread, runs), life.end, activity.states);
  return activity;
}

Strip ReadCore(const Cpu& cpu, TimeRange whole, const std::vector<User>& users, Progress& progress) {
  Strip strip(whole.start);
  for (size_t number = 0; number < cpu.RunCount() && progress.At(number); ++number) {
    const Run run = cpu.RunAt(number);
    if (number == 0) strip.Extend(run.range.start, User::kUnknown);
    const User user = run.broken || run.thread == kNone<ThreadId> ? User::kUnknown : users[Index(run.thread)];
    SplitByGaps(cpu.gaps, run.range,
                [&](Time until, bool is_lost) { strip.Extend(until, is_lost ? User::kUnknown : user); });
  }
  strip.Extend(whole.end, User::kUnknown);
  return strip;
}

struct Use {
  TimeRange range;
  uint32_t id;
  bool is_own;
};

Device MakeDevice(std::string name, std::vector<Use> uses, const Trace& trace) {
  const TimeRange whole = trace.info.range;
  std::ranges::stable_sort(uses, {}, [](const Use& use) { return use.range.start; });
  Device device{std::move(name), Strip(whole.start)};
  const auto add = [&](Time until, User user, uint32_t id) {
    if (device.users.Add(until, user)) device.ids.push_back(id);
  };
  // Where events are missing, so may work be.
  const auto add_pause = [&](Time until) {
    add(std::min(trace.scheduling.rings_whole_from, until), User::kUnknown, 0);
    SplitByGaps(trace.scheduling.gaps, {device.users.range().end, until},
                [&](Time end, bool is_lost) { add(end, is_lost ? User::kUnknown : User::kIdle, 0); });
  };
  for (const Use& use : uses) {
    add_pause(use.range.start);
    add(use.range.end, use.is_own ? User::kSubject : User::kOther, use.id);
  }
  add_pause(whole.end);
  return device;
}

std::vector<Device> ReadEngines(const Trace& trace, const Subject& subject) {
  std::vector<Device> engines;
  for (const GpuQueue& queue : trace.gpu.queues) {
    std::vector<Use> uses;
    for (const GpuJobId id : queue.jobs) {
      const GpuJob& job = trace.gpu.jobs[id];
      uses.push_back({{job.started, job.ended}, Index(id), subject.Owns(job)});
    }
    if (!uses.empty()) engines.push_back(MakeDevice(queue.name, std::move(uses), trace));
  }
  std::ranges::stable_sort(engines, {}, &Device::name);
  return engines;
}

std::vector<Device> ReadDisks(const Trace& trace, const Subject& subject) {
  std::map<std::pair<std::string_view, bool>, std::vector<Use>> uses;
  for (const DiskRequest& request : trace.disk_requests) {
    if (request.issued == kNoTime || request.completed == kNoTime) continue;
    uses[{trace.strings[request.disk], request.kind != DiskRequest::Kind::kRead}].push_back(
        {{request.issued, request.completed},
         Index(trace.disk_requests.IdOf(request)),
         subject.Has(request.thread)});
  }
  std::vector<Device> disks;
  disks.reserve(uses.size());
  for (auto& [key, requests] : uses) {
    disks.push_back(MakeDevice(fmt::format("{} {}", key.first, key.second ? "writes" : "reads"),
                               std::move(requests), trace));
  }
  return disks;
}

}  // namespace

const ThreadActivity& Activity::Of(ThreadId thread) const {
  return threads[std::ranges::lower_bound(subject.threads, thread) - subject.threads.begin()];
}

Strip::Totals Activity::CoresWithin(TimeRange range) const {
  Strip::Totals totals;
  for (const Strip& core : cores) totals += core.Within(range);
  return totals;
}

Strip::Totals Activity::EnginesWithin(TimeRange range) const {
  Strip::Totals totals;
  for (const Device& engine : engines) totals += engine.users.Within(range);
  return totals;
}

std::shared_ptr<const Activity> BuildActivity(std::shared_ptr<const Trace> trace, Subject subject,
                                              const KeepGoing& keep_going) {
  const Scheduling& scheduling = trace->scheduling;
  auto activity = std::make_shared<Activity>();
  std::vector<User> users(trace->threads.size());
  for (const Thread& thread : trace->threads)
    users[Index(trace->threads.IdOf(thread))] = thread.in_kernel ? User::kSystem : User::kOther;
  users[Index(ThreadId::kIdle)] = User::kIdle;
  size_t runs = scheduling.SwitchCount();
  if (runs > 0) activity->cores.resize(scheduling.cpus.size());
  for (const ThreadId thread : subject.threads) {
    users[Index(thread)] = User::kSubject;
    runs += scheduling.RunCount(thread);
  }
  TimeRange covered = kNoRange;
  for (const Cpu& cpu : scheduling.cpus) {
    if (!cpu.switches.empty()) covered.Include(cpu.covered);
  }

  Progress progress(keep_going, runs);
  const size_t cores = activity->cores.size();
  activity->threads.resize(subject.threads.size());
  ParallelFor(cores + subject.threads.size(), [&](size_t task) {
    if (task < cores) {
      activity->cores[task] = ReadCore(scheduling.cpus[task], trace->info.range, users, progress);
    } else {
      activity->threads[task - cores] = ReadThread(*trace, subject.threads[task - cores], covered, progress);
    }
  });
  if (progress.stopped()) return nullptr;
  activity->engines = ReadEngines(*trace, subject);
  activity->disks = ReadDisks(*trace, subject);
  activity->jobs_submitted =
      std::ranges::count_if(trace->gpu.jobs, [&](const GpuJob& job) { return subject.Owns(job); });
  activity->subject = std::move(subject);
  activity->trace = std::move(trace);
  return activity;
}

}  // namespace stallscope::concurrency
