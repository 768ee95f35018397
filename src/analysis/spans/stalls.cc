#include "analysis/spans/stalls.h"

#include <map>

#include "analysis/basics/statistics.h"
#include "analysis/basics/target.h"
#include "analysis/spans/busy_times.h"
#include "analysis/spans/standstill.h"

namespace stallscope {
namespace {

using namespace spans;

std::set<ProcessId> LongestInFocus(const Trace& trace) {
  std::map<ProcessId, Duration> times;
  Time since = trace.info.range.start;
  for (const FocusChange& change : trace.focus_changes)
    times[change.from] += change.ts - std::exchange(since, change.ts);
  if (!trace.focus_changes.empty()) times[trace.focus_changes.back().to] += trace.info.range.end - since;
  times.erase(kNone<ProcessId>);
  if (times.empty()) return {};
  return {std::ranges::max_element(times, {}, [](const auto& entry) { return entry.second; })->first};
}

// Cuts a thread's time wherever it came to rest.
class StretchFinder {
 public:
  StretchFinder(const Trace& trace, const code::StackReader& stacks, ThreadId thread)
      : trace_(trace), stacks_(stacks), thread_(thread) {
    const size_t runs = trace.scheduling.RunCount(thread);
    for (size_t number = 1; number < runs; ++number) {
      const Time left = trace.scheduling.RunOf(thread, number - 1).range.end;
      if (trace.scheduling.RunOf(thread, number).range.start - left < kBriefWait) continue;
      long_waits_.push_back(number);
      waits_for_events += IsForEvents(trace, WaitBefore(trace, thread, number)) ? 1 : 0;
    }
  }

  // What the main thread waits for holds up the program. Other threads are expected to wait.
  std::vector<Frame> Find(bool is_main) const {
    const size_t runs = trace_.scheduling.RunCount(thread_);
    if (runs == 0) return {};
    std::vector<Frame> stretches;
    Time start = trace_.scheduling.RunOf(thread_, 0).range.start;
    Duration waited = 0;
    const auto end_at = [&](Time end) {
      const TimeRange range{start, end};
      // One that wakes for a moment between brief waits is polling, and no more busy than it looks.
      if (range.length() >= kLeastStall && IsSeen(trace_, range) &&
          waited + RunningTimeIn(trace_.scheduling, thread_, range) >= Scaled(range.length(), kShareAtWork))
        stretches.push_back({.range = range, .thread = thread_});
    };
    for (const size_t number : long_waits_) {
      const Wait wait = WaitBefore(trace_, thread_, number);
      const Time resumed = wait.after->range.start;
      if (wait.is_whole && (wait.preempted || HoldsUp(wait, is_main))) {
        waited += resumed - wait.since;
        continue;
      }
      end_at(wait.before->range.end);
      start = wait.is_whole && wait.runnable != kNoTime ? wait.runnable : resumed;
      waited = resumed - start;
    }
    end_at(trace_.scheduling.RunOf(thread_, runs - 1).range.end);
    return stretches;
  }

  size_t waits_for_events = 0;

 private:
  bool HoldsUp(const Wait& wait, bool is_main) const {
    using enum WaitKind;
    const WakeCause cause = CauseOf(trace_, wait);
    if (cause.kind == kFile || cause.kind == kLock || cause.kind == kGpu || cause.kind == kStopped ||
        cause.kind == kThrottled || IsForMemory(cause.kind))
      return true;
    if (!is_main || IsForEvents(trace_, wait)) return false;
    if (waits_for_events > 0 && IsPlainSleep(trace_, wait)) return true;
    const TimeRange range{wait.since, wait.runnable == kNoTime ? wait.after->range.start : wait.runnable};
    if (range.length() < kLeastStall) return false;
    if (!wait.wake) return FindWhoRanMeanwhile(trace_, thread_, range) != kNone<ThreadId>;
    if (!cause.awaited_thread()) return false;
    const Stuck stuck = ReadThread(trace_, stacks_, thread_, {range.start, range.end - 1});
    if (stuck.awaits_events) return false;
    // A thread that has an event loop waits anywhere else only because it has to.
    return (waits_for_events > 0 && !stuck.where.place.empty()) ||
           RunningTimeIn(trace_.scheduling, cause.waker, range) >= Scaled(range.length(), kShareAtWork);
  }

  const Trace& trace_;
  const code::StackReader& stacks_;
  ThreadId thread_;
  std::vector<size_t> long_waits_;  // The numbers of the runs that follow them.
};

// The one with the process's own number, or else the one that most often waits for messages; or SIZE_MAX.
size_t FindMainThread(const Trace& trace, const ProgramAtWork& program,
                      const std::vector<StretchFinder>& finders) {
  size_t main = SIZE_MAX;
  for (size_t i = 0; i < program.threads.size(); ++i) {
    if (trace.TidOf(program.threads[i]) == trace.PidOf(program.process)) return i;
    if (i < finders.size() &&
        finders[i].waits_for_events > (main == SIZE_MAX ? 0 : finders[main].waits_for_events))
      main = i;
  }
  return main;
}

// From when one of its threads, the main one if possible, entered a wait that can never end.
std::optional<Frame> FindDeadlock(const Trace& trace, const code::StackReader& stacks,
                                  std::vector<ThreadId> threads, size_t main) {
  if (main < threads.size()) std::swap(threads.front(), threads[main]);
  for (const ThreadId thread : threads) {
    const size_t runs = trace.scheduling.RunCount(thread);
    if (runs == 0 || trace.threads[thread].end != kNoTime) continue;
    const TimeRange range{trace.scheduling.RunOf(thread, runs - 1).range.end, trace.info.range.end};
    if (range.length() >= kLeastStall && FindStandstill(trace, stacks, thread, range).is_deadlock())
      return Frame{.range = range, .thread = thread, .is_open = true};
  }
  return std::nullopt;
}

void KeepLongest(std::vector<Frame>& stretches) {
  std::ranges::stable_sort(stretches, std::greater(), [](const Frame& each) { return each.range.length(); });
  stretches.resize(std::min(stretches.size(), kMostStalls));
  if (stretches.empty()) return;
  const Duration least =
      std::max(kLeastStall, Scaled(stretches.front().range.length(), kShareOfLongestStall));
  std::erase_if(stretches, [&](const Frame& each) { return each.range.length() < least; });
}

}  // namespace

std::optional<ProgramAtWork> ChooseProgram(const Trace& trace) {
  const std::vector<Duration> times = FindBusyTimes(trace);
  // A thread of no known process stands for itself.
  std::map<std::pair<ProcessId, ThreadId>, std::pair<Duration, std::vector<ThreadId>>> programs;
  for (size_t index = 1; index < times.size(); ++index) {
    const auto thread = static_cast<ThreadId>(index);
    const ProcessId process = trace.threads[thread].process;
    if (times[index] == 0 || trace.threads[thread].in_kernel || trace.IsRecorder(thread) ||
        process == ProcessId::kIdle)
      continue;
    auto& [time, threads] = programs[{process, process == kNone<ProcessId> ? thread : kNone<ThreadId>}];
    time = CappedSum(time, times[index]);
    threads.push_back(thread);
  }
  if (programs.empty()) return std::nullopt;
  const std::set<ProcessId> target = ProcessesOfTarget(trace);
  const std::set<ProcessId> focus = LongestInFocus(trace);
  auto& [key, best] = *std::ranges::max_element(programs, {}, [&](const auto& entry) {
    return std::tuple(target.contains(entry.first.first), focus.contains(entry.first.first),
                      entry.second.first);
  });
  ProgramAtWork program{key.first, std::move(best.second), best.first};
  std::ranges::stable_sort(program.threads, std::greater(),
                           [&](ThreadId thread) { return times[Index(thread)]; });
  if (focus.contains(program.process)) program.why = ProgramAtWork::Why::kInFocus;
  if (target.contains(program.process)) program.why = ProgramAtWork::Why::kRecorded;
  return program;
}

Frames FindStalls(const Trace& trace, const ProgramAtWork& program) {
  const code::StackReader stacks(trace);
  std::vector<StretchFinder> finders;
  std::vector<std::vector<Frame>> unscheduled;
  if (HasSwitches(trace)) {
    for (const ThreadId thread : program.threads) finders.emplace_back(trace, stacks, thread);
  } else {
    unscheduled = FindStretchesWithoutSwitches(trace);
  }
  const size_t main = FindMainThread(trace, program, finders);
  // The main thread's are kept apart, since a worker may be busy for long and harm nobody.
  std::vector<Frame> of_main;
  std::vector<Frame> of_others;
  for (size_t i = 0; i < program.threads.size(); ++i) {
    std::ranges::copy(finders.empty() ? unscheduled[Index(program.threads[i])] : finders[i].Find(i == main),
                      std::back_inserter(i == main ? of_main : of_others));
  }
  KeepLongest(of_main);
  KeepLongest(of_others);
  Frames frames{.all = std::move(of_main)};
  std::ranges::copy(of_others, std::back_inserter(frames.all));
  if (const std::optional<Frame> deadlock = FindDeadlock(trace, stacks, program.threads, main))
    frames.all.push_back(*deadlock);
  std::ranges::stable_sort(frames.all, {}, [](const Frame& each) { return each.range.start; });
  std::map<ThreadId, uint32_t> streams;
  for (uint32_t number = 0; number < frames.all.size(); ++number) {
    Frame& stall = frames.all[number];
    const auto [stream, is_new] = streams.try_emplace(stall.thread, frames.streams.size());
    if (is_new) {
      frames.streams.push_back({.source = FrameStream::Source::kStalls,
                                .name = trace.ThreadName(stall.thread),
                                .process = program.process,
                                .unit = Unit::kStall,
                                .stands_alone = true,
                                .is_in_front = main < finders.size() &&
                                               stall.thread == program.threads[main] &&
                                               finders[main].waits_for_events > 0});
    }
    stall.stream = stream->second;
    stall.status = Frame::Status::kLate;
    frames.streams[stall.stream].frames.push_back(number);
  }
  return frames;
}

ThreadId FindWhoRanMeanwhile(const Trace& trace, ThreadId waiter, TimeRange wait) {
  const ProcessId process = trace.threads[waiter].process;
  if (process == kNone<ProcessId>) return kNone<ThreadId>;
  const TimeRange after{wait.end, std::min(trace.info.range.end, wait.end + wait.length() / 4)};
  std::pair best(Scaled(wait.length(), kShareAtWork), kNone<ThreadId>);
  for (const Thread& row : trace.threads) {
    const ThreadId thread = trace.threads.IdOf(row);
    if (row.process != process || thread == waiter || thread == ThreadId::kIdle) continue;
    const Duration ran = RunningTimeIn(trace.scheduling, thread, wait);
    // One that is busy all the time is a bystander.
    if (ran > best.first &&
        RunningTimeIn(trace.scheduling, thread, after) < Scaled(after.length(), kShareAtWork))
      best = {ran, thread};
  }
  return best.second;
}

}  // namespace stallscope
