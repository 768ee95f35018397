#include "import/common/missing_switches.h"

#include <fmt/core.h>

#include "base/text.h"
#include "import/common/clocks.h"
#include "import/common/task_registry.h"

namespace stallscope {
namespace {

// A switch is logged before it is made, so the thread that leaves can log for a moment longer.
constexpr Duration kLeavingTakes = 10 * kMicrosecond;
// A busy CPU has a tick at least this often. Over a longer silence, two signs of a thread are no run.
constexpr Duration kLongestSilence = 10 * kMillisecond;

// From the first to the last sign of one thread on a CPU.
struct Stay {
  ThreadId thread;
  TimeRange range;
};

// Anything at all may then have happened between two events.
bool HasUnplacedLoss(const Trace& trace) {
  return trace.scheduling.gaps.empty() &&
         trace.info.lost_events + trace.info.lost_buffers > trace.info.lost_by_recorder;
}

bool IsFollowedByBreak(const Cpu& cpu, size_t row) {
  return row + 1 < cpu.switches.size() && cpu.switches.rows[row].next != cpu.switches.rows[row + 1].prev;
}

// The time from a recorded switch to the next, or to the end of the data, and who was seen in it.
struct Stretch {
  size_t opening;
  TimeRange range;
  std::vector<Stay> signs;
};

// After the last switch no other can disagree, so there it takes an event of the switches' own stream.
std::vector<Stretch> FindStretches(const Cpu& cpu, std::span<const SeenRunning> seen) {
  std::vector<Stretch> stretches;
  const size_t last = cpu.switches.size() - 1;
  for (size_t row = 0; row < last; ++row) {
    if (IsFollowedByBreak(cpu, row))
      stretches.push_back({row, {cpu.switches.ts[row], cpu.switches.ts[row + 1]}});
  }
  const Time quiet_from = Shifted(cpu.switches.ts[last], kLeavingTakes);
  if (std::ranges::any_of(seen, [&](SeenRunning each) { return each.ts > quiet_from; }))
    stretches.push_back({last, {cpu.switches.ts[last], cpu.covered.end}});
  return stretches;
}

void GatherSigns(const Trace& trace, const TaskRegistry& tasks, std::span<const SeenRunning> seen,
                 const Cpu& cpu, std::vector<Stretch>& stretches) {
  const auto stretch_at = [&](Time ts) -> Stretch* {
    const auto found =
        std::ranges::upper_bound(stretches, ts, {}, [](const Stretch& each) { return each.range.end; });
    return found != stretches.end() && found->range.start < ts ? &*found : nullptr;
  };
  const auto add = [&](Stretch& stretch, ThreadId thread, Time ts) {
    if (thread != cpu.switches.rows[stretch.opening].prev || ts > Shifted(stretch.range.start, kLeavingTakes))
      stretch.signs.push_back({thread, {ts, ts}});
  };
  for (const auto [ts, tid] : seen) {
    Stretch* stretch = tid < 0 ? nullptr : stretch_at(ts);
    if (stretch != nullptr) add(*stretch, tasks.LifetimeAt(tid, ts).thread, ts);
  }
  for (const Sample& sample : trace.samples) {
    Stretch* stretch = sample.cpu != cpu.index ? nullptr : stretch_at(sample.ts);
    // Samples go on through a loss, which can hide any number of switches between two of them.
    if (stretch != nullptr && sample.thread != kNone<ThreadId> && !OverlapsAny(cpu.gaps, stretch->range))
      add(*stretch, sample.thread, sample.ts);
  }
}

// The first is of the thread that was switched in, and the last of the one that is switched out. Those two
// are taken to have run through any silence, since the switch at their other end would have been logged.
std::vector<Stay> JoinSigns(const Cpu& cpu, Stretch stretch, bool trusts_silence) {
  std::vector<Stay>& signs = stretch.signs;
  std::ranges::stable_sort(signs, {}, [](const Stay& sign) { return sign.range.start; });
  if (stretch.opening + 1 < cpu.switches.size())
    signs.push_back({cpu.switches.rows[stretch.opening + 1].prev, {stretch.range.end, stretch.range.end}});
  const auto final_signs = std::find_if(signs.rbegin(), signs.rend(), [&](const Stay& sign) {
                             return sign.thread != signs.back().thread;
                           }).base();
  std::vector<Stay> stays{
      {cpu.switches.rows[stretch.opening].next, {stretch.range.start, stretch.range.start}}};
  for (auto sign = signs.begin(); sign != signs.end(); ++sign) {
    const bool is_outer = stays.size() == 1 || sign > final_signs;
    const bool is_soon = sign->range.start <= Shifted(stays.back().range.end, kLongestSilence);
    if (sign->thread == stays.back().thread && (is_soon || (is_outer && trusts_silence))) {
      stays.back().range.end = sign->range.end;
    } else {
      stays.push_back(*sign);
    }
  }
  return stays;
}

class Narrower {
 public:
  Narrower(std::vector<SignOfLife> signs, const Trace& trace)
      : signs_(std::move(signs)), zones_(trace.zones), scheduling_(trace.scheduling) {
    std::vector<bool> is_wanted(trace.threads.size());
    for (const Cpu& cpu : scheduling_.cpus) {
      for (const uint32_t row : cpu.inferred_rows) {
        if (const ThreadId thread = cpu.switches.rows[row].next; IsReal(thread))
          is_wanted[Index(thread)] = true;
      }
    }
    for (const Mark& mark : trace.marks) signs_.push_back({mark.thread, mark.ts});
    for (const Present& present : trace.gpu.presents) {
      for (const Time ts : {present.call.start, present.call.end}) signs_.push_back({present.thread, ts});
    }
    std::erase_if(signs_,
                  [&](SignOfLife sign) { return !IsReal(sign.thread) || !is_wanted[Index(sign.thread)]; });
    std::ranges::sort(signs_);
  }

  // Signs count only until the thread is woken, moved or switched in, since those show that it had left.
  Time LastSeen(ThreadId thread, CpuIndex cpu, TimeRange unknown) const {
    if (!IsReal(thread)) return unknown.start;
    const size_t runs = scheduling_.RunsThrough(thread, unknown.start);
    if (runs == 0 || scheduling_.RunOf(thread, runs - 1).cpu != cpu) return unknown.start;
    if (runs < scheduling_.RunCount(thread))
      unknown.end = std::min(unknown.end, scheduling_.RunOf(thread, runs).range.start);
    if (const size_t wakes = scheduling_.WakesThrough(thread, unknown.start);
        wakes < scheduling_.WakeCount(thread))
      unknown.end = std::min(unknown.end, scheduling_.WakeOf(thread, wakes).ts);
    return std::max(unknown.start, SignsWithin(thread, unknown).end);
  }

  Time FirstSeen(ThreadId thread, TimeRange unknown) const {
    if (!IsReal(thread)) return unknown.end;
    if (const size_t runs = scheduling_.RunsThrough(thread, unknown.end - 1); runs > 0)
      unknown.start = std::max(unknown.start, scheduling_.RunOf(thread, runs - 1).range.end);
    if (const size_t wakes = scheduling_.WakesThrough(thread, unknown.end); wakes > 0)
      unknown.start = std::max(unknown.start, scheduling_.WakeOf(thread, wakes - 1).ts);
    return std::min(unknown.end, SignsWithin(thread, unknown).start);
  }

 private:
  static bool IsReal(ThreadId thread) { return thread != kNone<ThreadId> && thread != ThreadId::kIdle; }

  // From the first to the last that is strictly inside `range`. Without any, kMaxTime to kNoTime.
  TimeRange SignsWithin(ThreadId thread, TimeRange range) const {
    TimeRange found{kMaxTime, kNoTime};
    const auto add = [&](Time ts) {
      if (range.start < ts && ts < range.end) found = {std::min(found.start, ts), std::max(found.end, ts)};
    };
    const auto first = std::ranges::upper_bound(signs_, SignOfLife{thread, range.start});
    const auto end = std::ranges::lower_bound(signs_, SignOfLife{thread, range.end});
    if (first < end) found = {first->ts, std::prev(end)->ts};
    for (const std::span<const Zone> level : zones_.LevelsOf(thread)) {
      const auto early =
          std::ranges::upper_bound(level, range.start, {}, [](const Zone& zone) { return zone.range.end; });
      const auto late =
          std::ranges::lower_bound(level, range.end, {}, [](const Zone& zone) { return zone.range.start; });
      if (early >= late) break;
      for (const Zone& zone : {*early, *std::prev(late)}) {
        if (!zone.begin_missing) add(zone.range.start);
        if (!zone.end_missing) add(zone.range.end);
      }
    }
    return found;
  }

  std::vector<SignOfLife> signs_;
  const Zones& zones_;
  const Scheduling& scheduling_;
};

}  // namespace

void InferMissingSwitches(const Trace& trace, const TaskRegistry& tasks, std::span<const SeenRunning> seen,
                          Cpu& cpu) {
  if (cpu.switches.empty()) return;
  std::vector<Stretch> stretches = FindStretches(cpu, seen);
  if (stretches.empty()) return;
  GatherSigns(trace, tasks, seen, cpu, stretches);
  struct Inferred {
    size_t after;
    Time ts;
    Switch row;
  };
  std::vector<Inferred> inferred;
  TimedRows<Switch>& switches = cpu.switches;
  for (Stretch& stretch : stretches) {
    const size_t opening = stretch.opening;
    const std::vector<Stay> stays = JoinSigns(cpu, std::move(stretch), !HasUnplacedLoss(trace));
    for (size_t number = 1; number < stays.size(); ++number) {
      const Stay& old = stays[number - 1];
      const Priority old_priority = number == 1 ? switches.rows[opening].next_priority : kNoPriority;
      const bool is_closed = number + 1 == stays.size() && opening + 1 < switches.size();
      const Priority priority = is_closed ? switches.rows[opening + 1].prev_priority : kNoPriority;
      inferred.push_back({opening,
                          old.range.end,
                          {old.thread, old.thread, old_priority, old_priority, LeaveState::kLastSeen, 0}});
      inferred.push_back(
          {opening,
           stays[number].range.start,
           {kNone<ThreadId>, stays[number].thread, kNoPriority, priority, LeaveState::kFirstSeen, 0}});
    }
  }
  // In place and from the end, since this is the trace's largest table.
  size_t unmoved = switches.size();
  switches.ts.resize(unmoved + inferred.size());
  switches.rows.resize(unmoved + inferred.size());
  cpu.inferred_rows.resize(inferred.size());
  for (size_t number = inferred.size(); number-- > 0;) {
    const size_t from = inferred[number].after + 1;
    const auto make_room = [&](auto& column) {
      std::move_backward(column.begin() + from, column.begin() + unmoved,
                         column.begin() + unmoved + number + 1);
    };
    make_room(switches.ts);
    make_room(switches.rows);
    unmoved = from;
    switches.ts[from + number] = inferred[number].ts;
    switches.rows[from + number] = inferred[number].row;
    cpu.inferred_rows[number] = static_cast<uint32_t>(from + number);
  }
}

void NarrowMissingSwitches(std::vector<SignOfLife> signs, Trace& trace) {
  std::vector<Cpu>& cpus = trace.scheduling.cpus;
  if (HasUnplacedLoss(trace) ||
      std::ranges::all_of(cpus, [](const Cpu& cpu) { return cpu.inferred_rows.empty(); }))
    return;
  const Narrower narrower(std::move(signs), trace);
  for (Cpu& cpu : cpus) {
    for (size_t pair = 0; pair < cpu.inferred_rows.size(); pair += 2) {
      const size_t row = cpu.inferred_rows[pair];
      Time& start = cpu.switches.ts[row];
      Time& end = cpu.switches.ts[row + 1];
      if (start >= end || OverlapsAny(trace.scheduling.gaps, {start, end})) continue;
      start = narrower.LastSeen(cpu.switches.rows[row].next, cpu.index, {start, end});
      end = narrower.FirstSeen(cpu.switches.rows[row + 1].next, {start, end});
    }
  }
}

void ReportMissingSwitches(Trace& trace) {
  uint64_t breaks = 0;
  Duration unexplained = 0;  // By any loss.
  std::optional<Run> first;
  for (const Cpu& cpu : trace.scheduling.cpus) {
    for (size_t pair = 0; pair < cpu.inferred_rows.size(); pair += 2) {
      const size_t row = cpu.inferred_rows[pair];
      if (row + 2 < cpu.switches.size() && cpu.switches.rows[row + 2].is_recorded()) ++breaks;
      const Run unknown = cpu.RunAt(row + 1);
      if (OverlapsAny(cpu.gaps, unknown.range)) continue;
      unexplained = Shifted(unexplained, unknown.range.length());
      if (!first || unknown.range.start < first->range.start) first = unknown;
    }
  }
  if (!first)
    return trace.problems.Add("broken_switches", "switches are missing where events were lost", breaks);
  trace.problems.Add(
      "broken_switches",
      fmt::format("{}. Other events show what ran, except for {} in all (first on CPU {} at {})",
                  HasUnplacedLoss(trace) ? "switches are missing, probably among what was lost"
                                         : "some switches were not logged, although nothing was lost there",
                  FormatDuration(unexplained), first->cpu,
                  FormatDuration(first->range.start - trace.info.origin())),
      breaks);
}

}  // namespace stallscope
