#include "timeline/run_lanes.h"

#include <fmt/core.h>

#include "analysis/waits/thread_roles.h"
#include "base/parallel.h"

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

void RunLanes::AddRuns(ThreadId thread, Lane& lane) const {
  RunTracks tracks;
  const std::vector<Cpu>& cpus = trace_.scheduling.cpus;
  const ThreadIndex& index = trace_.scheduling.runs_by_thread;
  for (size_t number = 0, count = index.Count(thread); number < count; ++number) {
    trace_.scheduling.PrefetchRun(thread, number + 32, false);
    const auto [cpu, run] = index.Of(thread, number);
    tracks.Add(cpus[cpu], run, number, is_unusual_[cpu][run]);
  }
  tracks.MoveTo(lane, Item::kRun);
}

std::vector<Lane> RunLanes::BuildThreadLanes() const {
  const ThreadRoles roles(trace_);
  std::vector<Lane> lanes(trace_.threads.size());
  ParallelFor(lanes.size() - 1, [&](size_t before) {
    const auto thread = static_cast<ThreadId>(before + 1);
    Lane& lane = lanes[Index(thread)] = {Lane::Kind::kThread, Index(thread), roles.LabelOf(thread)};
    AddRuns(thread, lane);
    AddZones(trace_.zones, thread, lane);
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
