#include "analysis/pacing/pauses.h"

#include "analysis/basics/statistics.h"
#include "analysis/pacing/thresholds.h"
#include "analysis/waits/waits.h"
#include "base/parallel.h"

namespace stallscope::pacing {
namespace {

bool IsBlock(const Wait& wait) { return !wait.preempted && wait.wake && wait.before && wait.after; }

// The numbers of the runs that start in `range` and follow another: the first, and one past the last.
std::pair<size_t, size_t> RunsAfterWaits(const Trace& trace, ThreadId thread, TimeRange range) {
  const size_t first = std::max<size_t>(1, trace.scheduling.RunsThrough(thread, range.start));
  return {first, std::max(first, trace.scheduling.RunsThrough(thread, range.end))};
}

bool FinishesWorkIn(const Trace& trace, ThreadId thread, const Pause& pause, TimeRange last) {
  const Scheduling& scheduling = trace.scheduling;
  size_t number = scheduling.RunsThrough(thread, last.end);
  if (number == 0) return false;
  const Run run = scheduling.RunOf(thread, number - 1);
  if (!last.Contains(run.range.end) || run.closing == nullptr ||
      run.closing->prev_state == LeaveState::kRunnable)
    return false;
  Duration ran = 0;
  for (; number > 0 && scheduling.RunOf(thread, number - 1).range.end > pause.range.start; --number)
    ran += scheduling.RunOf(thread, number - 1).range.ClippedTo(pause.range).length();
  return ran > (pause.range.length() - last.length()) / 2;
}

bool FinishesJobIn(const Gpu& gpu, ProcessId process, TimeRange last) {
  const auto ended = [&](GpuJobId job) { return gpu.jobs[job].ended; };
  return std::ranges::any_of(gpu.queues, [&](const GpuQueue& queue) {
    return std::any_of(std::ranges::lower_bound(queue.jobs, last.start, {}, ended),
                       std::ranges::lower_bound(queue.jobs, last.end, {}, ended),
                       [&](GpuJobId job) { return gpu.jobs[job].process == process; });
  });
}

struct Sleep {
  Pause step;
  Duration look;  // Since the one before. Waiting for a core is no part of it.
};

struct SleepsOfPart {
  std::vector<Sleep> sleeps;
  Duration last_look = 0;
};

SleepsOfPart FindSleepsBefore(const Trace& trace, ThreadId thread, size_t first_run, size_t end_run) {
  SleepsOfPart part;
  for (size_t number = first_run; number < end_run; ++number) {
    const Wait wait = WaitBefore(trace, thread, number);
    part.last_look += wait.before->range.length();
    if (wait.preempted) continue;
    if (!IsBlock(wait) || CauseOf(trace, wait).state != PathState::kSleep || WasStopped(trace, wait)) {
      part.last_look += std::max(wait.runnable, wait.since) - wait.since;
      continue;
    }
    const Pause step({wait.since, wait.runnable}, wait.after->range.start,
                     trace.zones.InnermostBefore(thread, wait.runnable).zone);
    part.sleeps.push_back({step, std::exchange(part.last_look, 0)});
  }
  return part;
}

// On all cores, since the walks of all frames may be waiting for this.
std::vector<Sleep> ListSleeps(const Trace& trace, ThreadId thread, TimeRange range) {
  constexpr size_t kRunsInPart = 8192;
  const std::pair<size_t, size_t> runs = RunsAfterWaits(trace, thread, range);
  std::vector<SleepsOfPart> parts((runs.second - runs.first) / kRunsInPart + 1);
  ParallelFor(parts.size(), [&](size_t i) {
    const size_t first = runs.first + i * kRunsInPart;
    parts[i] = FindSleepsBefore(trace, thread, first, std::min(runs.second, first + kRunsInPart));
  });
  std::vector<Sleep> all;
  Duration look = 0;
  for (SleepsOfPart& part : parts) {
    if (!part.sleeps.empty()) part.sleeps.front().look += std::exchange(look, 0);
    all.insert(all.end(), part.sleeps.begin(), part.sleeps.end());
    look += part.last_look;
  }
  return all;
}

}  // namespace

StringId NameOfZone(const Trace& trace, ZoneId zone) {
  return zone == kNone<ZoneId> ? StringId::kEmpty : trace.zones.all[zone].name;
}

std::map<StringId, Pauses> FindSleeps(const Trace& trace, ThreadId thread, const Cadence& cadence) {
  std::map<StringId, Pauses> sleeps;
  Pauses* latest = nullptr;
  for (const auto& [step, look] : ListSleeps(trace, thread, cadence.range)) {
    Pauses& own = sleeps[NameOfZone(trace, step.zone)];
    const bool goes_on = &own == latest && look < kLongestLook &&
                         step.length < Scaled(cadence.turn, kLongestStep) &&
                         (thread != cadence.thread || cadence.BeatsThrough(own.back().range.end) ==
                                                          cadence.BeatsThrough(step.range.start));
    if (goes_on) {
      Pause& pause = own.back();
      pause.range.end = step.range.end;
      pause.resumed = step.resumed;
      pause.length += pause.last_step = step.length;
      ++pause.steps;
    } else {
      own.push_back(step);
    }
    latest = &own;
  }
  return sleeps;
}

Pauses FindBlocks(const Trace& trace, const Cadence& cadence) {
  Pauses blocks;
  for (auto [number, end] = RunsAfterWaits(trace, cadence.thread, cadence.range); number < end; ++number) {
    if (const Wait wait = WaitBefore(trace, cadence.thread, number); IsBlock(wait))
      blocks.emplace_back(TimeRange{wait.since, wait.runnable}, wait.after->range.start);
  }
  return blocks;
}

Pauses WithoutNaps(Pauses pauses) {
  std::vector<Duration> lengths(pauses.size());
  std::ranges::transform(pauses, lengths.begin(), &Pause::length);
  std::erase_if(pauses, [nap = Scaled(Quantile(lengths, 0.75), kNapShare)](const Pause& pause) {
    return pause.length < nap;
  });
  return pauses;
}

Pauses LongestOfEachTurn(const Pauses& pauses, const Cadence& cadence) {
  Pauses longest;
  for (const Pause& pause : pauses) {
    if (longest.empty() ||
        cadence.BeatsThrough(longest.back().range.start) != cadence.BeatsThrough(pause.range.start)) {
      longest.push_back(pause);
    } else if (pause.length > longest.back().length) {
      longest.back() = pause;
    }
  }
  return longest;
}

bool ArePolls(const Trace& trace, ThreadId thread, const Pauses& pauses) {
  const ProcessId process = trace.threads[thread].process;
  if (process == kNone<ProcessId> || pauses.empty()) return false;
  size_t polls = 0;
  for (size_t i = 0; i < kPausesAskedForPolling; ++i) {
    const Pause& pause = pauses[(2 * i + 1) * pauses.size() / (2 * kPausesAskedForPolling)];
    if (pause.steps == 1) continue;
    const TimeRange last{pause.range.end - pause.last_step - kLongestLook, pause.resumed};
    const auto finishes = [&](const Thread& other) {
      const ThreadId id = trace.threads.IdOf(other);
      return other.process == process && id != thread && FinishesWorkIn(trace, id, pause, last);
    };
    polls += FinishesJobIn(trace.gpu, process, last) || std::ranges::any_of(trace.threads, finishes) ? 1 : 0;
  }
  return polls > kPausesAskedForPolling / 2;
}

}  // namespace stallscope::pacing
