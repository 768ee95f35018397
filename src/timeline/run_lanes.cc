#include "timeline/run_lanes.h"

#include <fmt/core.h>

#include "base/parallel.h"
#include "base/stretches.h"

namespace stallscope::timeline {
namespace {

std::vector<bool> FindUnusualRuns(const Cpu& cpu) {
  std::vector<bool> is_unusual(cpu.RunCount());
  if (is_unusual.empty()) return is_unusual;
  for (const uint32_t row : cpu.inferred_rows) is_unusual[row + 1] = true;
  const Column<Time>& ends = cpu.switches.ts;
  size_t run = 0;
  for (size_t row = 0; row < cpu.interrupts.size(); ++row) {
    while (run < ends.size() && ends[run] <= cpu.interrupts.ts[row]) ++run;
    is_unusual[run] = true;
    while (run < ends.size() && ends[run] < cpu.interrupts.rows[row].end) is_unusual[++run] = true;
  }
  return is_unusual;
}

// Gathers runs, and the interrupts inside them.
class RunTracks {
 public:
  void Add(const Cpu& cpu, size_t run, size_t id, bool is_unusual) {
    if (is_unusual && cpu.IsBroken(run)) return;
    const TimeRange range = cpu.RangeOfRun(run);
    runs_.Add(range, static_cast<uint32_t>(id));
    if (is_unusual) AddInterrupts(cpu, range);
  }

  void MoveTo(Lane& lane, Item item) {
    lane.Add(item, 0, std::move(runs_));
    lane.Add(Item::kDeferredInterrupt, 0, std::move(deferred_));
    lane.Add(Item::kHardwareInterrupt, 0, std::move(hardware_));
  }

 private:
  void AddInterrupts(const Cpu& cpu, TimeRange range) {
    pieces_.clear();
    cpu.AppendInterruptPieces(range, pieces_);
    for (const Cpu::InterruptPiece& piece : pieces_) {
      Track& track = cpu.interrupt_sources[piece.source].level == Level::kHardware ? hardware_ : deferred_;
      track.Add(piece.range, uint32_t{cpu.index} << 16 | std::min<uint32_t>(piece.source, UINT16_MAX));
    }
  }

  Track runs_;
  Track hardware_;
  Track deferred_;
  std::vector<Cpu::InterruptPiece> pieces_;
};

// The last is after all switches.
std::vector<Time> EndsOfSwitchStretches(const Trace& trace) {
  constexpr size_t kRowsInCache = 128 * size_t{1024};
  constexpr size_t kRowsOfEachThread = 32;  // Each stretch costs a look at every thread.
  TimeLists lists;
  for (const Cpu& cpu : trace.scheduling.cpus) lists.emplace_back(cpu.switches.ts);
  std::vector<Time> ends =
      EndsOfStretches(lists, std::max(kRowsInCache, trace.threads.size() * kRowsOfEachThread));
  ends.push_back(INT64_MAX);
  return ends;
}

// One group for each worker, with about as many runs as the others.
std::vector<std::vector<ThreadId>> ShareOutThreads(const Trace& trace) {
  std::vector<std::pair<size_t, ThreadId>> threads;
  for (const Thread& thread : trace.threads) {
    const ThreadId id = trace.threads.IdOf(thread);
    if (const size_t runs = trace.scheduling.RunCount(id); runs > 0) threads.emplace_back(runs, id);
  }
  std::ranges::sort(threads, std::greater());
  std::vector<std::vector<ThreadId>> groups(WorkerCount());
  std::vector<size_t> loads(groups.size());
  for (const auto& [runs, thread] : threads) {
    const size_t lightest = std::ranges::min_element(loads) - loads.begin();
    groups[lightest].push_back(thread);
    loads[lightest] += runs;
  }
  return groups;
}

Lane IdleLane(const Cpu& cpu, const std::vector<bool>& is_unusual) {
  Lane lane{Lane::Kind::kIdle, cpu.index, fmt::format("CPU {}", cpu.index)};
  RunTracks tracks;
  for (size_t run = 0, count = cpu.RunCount(); run < count; ++run) {
    if (cpu.ThreadOfRun(run) == ThreadId::kIdle) tracks.Add(cpu, run, run, is_unusual[run]);
  }
  tracks.MoveTo(lane, Item::kIdle);
  Track unknown;
  for (const uint32_t row : cpu.inferred_rows) {
    if (cpu.IsBroken(row + 1) && !cpu.RangeOfRun(row + 1).empty())
      unknown.Add(cpu.RangeOfRun(row + 1), row + 1);
  }
  lane.Add(Item::kIdle, 1, std::move(unknown));
  return lane;
}

void AddZones(const Zones& zones, ThreadId thread, Lane& lane) {
  const auto& levels = zones.LevelsOf(thread);
  for (size_t depth = 0; depth < levels.size(); ++depth) {
    Track track;
    for (const Zone& zone : levels[depth]) track.Add(zone.range, Index(zones.all.IdOf(zone)));
    lane.Add(Item::kZone, depth, std::move(track));
  }
}

template <typename Row>
void AddInstants(const std::vector<Row>& rows, Item item, std::vector<Lane>& by_thread) {
  // Each worker passes all rows, and takes those of its own threads.
  const uint32_t workers = std::bit_floor(std::min<uint32_t>(WorkerCount(), 8));
  ParallelFor(rows.empty() ? 0 : workers, [&](size_t worker) {
    std::vector<Track> tracks(by_thread.size() / workers + 1);
    const int shift = std::countr_zero(workers);
    for (uint32_t index = 0; index < rows.size(); ++index) {
      const Row& row = rows[index];
      if ((Index(row.thread) & (workers - 1)) == worker && row.thread != kNone<ThreadId> &&
          row.thread != ThreadId::kIdle)
        tracks[Index(row.thread) >> shift].Add({row.ts, row.ts}, index);
    }
    for (size_t thread = worker; thread < by_thread.size(); thread += workers)
      by_thread[thread].Add(item, 0, std::move(tracks[thread / workers]));
  });
}

}  // namespace

RunLanes::RunLanes(const Trace& trace)
    : trace_(trace), is_unusual_(trace.scheduling.cpus.size()), idle_lanes_(is_unusual_.size()) {
  ParallelFor(idle_lanes_.size(), [&](size_t cpu) {
    is_unusual_[cpu] = FindUnusualRuns(trace.scheduling.cpus[cpu]);
    idle_lanes_[cpu] = IdleLane(trace.scheduling.cpus[cpu], is_unusual_[cpu]);
  });
}

// A thread's runs lie scattered over all CPUs' tables, so the threads go through the trace together.
void RunLanes::AddRuns(std::span<const ThreadId> threads, std::span<const Time> ends,
                       std::vector<Lane>& lanes) const {
  const Scheduling& scheduling = trace_.scheduling;
  std::vector<RunTracks> tracks(threads.size());
  std::vector<size_t> added(threads.size());
  for (const Time end : ends) {
    for (size_t i = 0; i < threads.size(); ++i) {
      size_t number = added[i];
      for (const size_t count = scheduling.RunCount(threads[i]); number < count; ++number) {
        scheduling.PrefetchRun(threads[i], number + 16, false);
        const auto [cpu, run] = scheduling.runs_by_thread.Of(threads[i], number);
        if (scheduling.cpus[cpu].RangeOfRun(run).start >= end) break;
        tracks[i].Add(scheduling.cpus[cpu], run, number, is_unusual_[cpu][run]);
      }
      added[i] = number;
    }
  }
  for (size_t i = 0; i < threads.size(); ++i) tracks[i].MoveTo(lanes[Index(threads[i])], Item::kRun);
}

std::vector<Lane> RunLanes::BuildThreadLanes(const ThreadRoles& roles) const {
  std::vector<Lane> lanes(trace_.threads.size());
  for (uint32_t thread = 1; thread < lanes.size(); ++thread)
    lanes[thread] = {Lane::Kind::kThread, thread, roles.LabelOf(static_cast<ThreadId>(thread))};
  const std::vector<Time> ends = EndsOfSwitchStretches(trace_);
  const std::vector<std::vector<ThreadId>> groups = ShareOutThreads(trace_);
  ParallelFor(groups.size(), [&](size_t group) { AddRuns(groups[group], ends, lanes); });
  ParallelFor(lanes.size() - 1, [&](size_t before) {
    AddZones(trace_.zones, static_cast<ThreadId>(before + 1), lanes[before + 1]);
  });
  return lanes;
}

std::vector<Lane> BuildInstantLanes(const Trace& trace) {
  std::vector<Lane> lanes(trace.threads.size());
  AddInstants(trace.stack_walks, Item::kStackWalk, lanes);
  AddInstants(trace.samples, Item::kSample, lanes);
  AddInstants(trace.marks, Item::kMark, lanes);
  return lanes;
}

}  // namespace stallscope::timeline
