#include "timeline/lanes.h"

#include <fmt/core.h>

#include <map>

#include "analysis/basics/target.h"
#include "analysis/waits/thread_roles.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "model/objects.h"
#include "report/path_text.h"
#include "report/words.h"
#include "timeline/chart_lanes.h"
#include "timeline/paint.h"

namespace stallscope::timeline {
namespace {

// By CPU and run: whether an interrupt falls in it. Most have none, and need no search.
using InterruptedRuns = std::vector<std::vector<bool>>;

InterruptedRuns FindInterruptedRuns(const Scheduling& scheduling) {
  InterruptedRuns interrupted(scheduling.cpus.size());
  ParallelFor(interrupted.size(), [&](size_t number) {
    const Cpu& cpu = scheduling.cpus[number];
    interrupted[number].resize(cpu.RunCount());
    Time busy_until = kNoTime;
    for (size_t run = 0, next = 0; run < cpu.RunCount(); ++run) {
      const TimeRange range = cpu.RunAt(run).range;
      for (; next < cpu.interrupts.size() && cpu.interrupts.ts[next] < range.end; ++next)
        busy_until = std::max(busy_until, cpu.interrupts.rows[next].end);
      interrupted[number][run] = busy_until > range.start;
    }
  });
  return interrupted;
}

// Gathers runs, and the interrupts inside them.
class RunTracks {
 public:
  void Add(const Cpu& cpu, const Run& run, size_t number, bool is_interrupted) {
    runs_.Add(run.range, static_cast<uint32_t>(number));
    if (!is_interrupted) return;
    pieces_.clear();
    cpu.AppendInterruptPieces(run.range, pieces_);
    for (const Cpu::InterruptPiece& piece : pieces_) {
      Track& track = cpu.interrupt_sources[piece.source].level == Level::kHardware ? hardware_ : deferred_;
      track.Add(piece.range, uint32_t{cpu.index} << 16 | std::min<uint32_t>(piece.source, UINT16_MAX));
    }
  }

  void MoveTo(Lane& lane, Item item) {
    lane.Add(item, 0, std::move(runs_));
    lane.Add(Item::kDeferredInterrupt, 0, std::move(deferred_));
    lane.Add(Item::kHardwareInterrupt, 0, std::move(hardware_));
  }

 private:
  Track runs_;
  Track hardware_;
  Track deferred_;
  std::vector<Cpu::InterruptPiece> pieces_;
};

Lane IdleLane(const Cpu& cpu, const std::vector<bool>& interrupted) {
  Lane lane{Lane::Kind::kIdle, cpu.index, fmt::format("CPU {}", cpu.index)};
  RunTracks tracks;
  Track unknown;
  for (size_t number = 0; number < cpu.RunCount(); ++number) {
    const Run run = cpu.RunAt(number);
    if (run.broken && !run.range.empty()) unknown.Add(run.range, static_cast<uint32_t>(number));
    if (run.thread == ThreadId::kIdle && !run.broken) tracks.Add(cpu, run, number, interrupted[number]);
  }
  tracks.MoveTo(lane, Item::kIdle);
  lane.Add(Item::kIdle, 1, std::move(unknown));
  return lane;
}

Lane ThreadLane(const Trace& trace, ThreadId id, const ThreadRoles& roles,
                const InterruptedRuns& interrupted) {
  Lane lane{Lane::Kind::kThread, Index(id), roles.LabelOf(id)};
  RunTracks tracks;
  const std::vector<Cpu>& cpus = trace.scheduling.cpus;
  const ThreadIndex& index = trace.scheduling.runs_by_thread;
  const size_t first = index.first[Index(id)];
  for (size_t number = 0, count = index.Count(id); number < count; ++number) {
    // A thread's runs lie far apart in their CPUs' columns.
    const size_t soon = first + std::min(number + 12, count - 1);
    const TimedRows<Switch>& switches = cpus[index.cpus[soon]].switches;
    for (const size_t row : {size_t{index.rows[soon]} - 1, size_t{index.rows[soon]}}) {
      Prefetch(&switches.ts[std::min(row, switches.size() - 1)]);
      Prefetch(&switches.rows[std::min(row, switches.size() - 1)]);
    }
    const Run run = trace.scheduling.RunOf(id, number);
    if (!run.broken) tracks.Add(cpus[run.cpu], run, number, interrupted[run.cpu][index.rows[first + number]]);
  }
  tracks.MoveTo(lane, Item::kRun);
  const auto& levels = trace.zones.LevelsOf(id);
  for (size_t depth = 0; depth < levels.size(); ++depth) {
    Track zones;
    for (const Zone& zone : levels[depth]) zones.Add(zone.range, Index(trace.zones.all.IdOf(zone)));
    lane.Add(Item::kZone, depth, std::move(zones));
  }
  return lane;
}

template <typename Row>
void AddInstants(const std::vector<Row>& rows, Item item, std::vector<Lane>& by_thread) {
  // Each worker passes all rows, and takes those of its own threads.
  const size_t workers = std::min<size_t>(WorkerCount(), 8);
  ParallelFor(rows.empty() ? 0 : workers, [&](size_t worker) {
    std::vector<Track> tracks(by_thread.size() / workers + 1);
    for (uint32_t index = 0; index < rows.size(); ++index) {
      const Row& row = rows[index];
      if (Index(row.thread) % workers == worker && row.thread != kNone<ThreadId> &&
          row.thread != ThreadId::kIdle)
        tracks[Index(row.thread) / workers].Add({row.ts, row.ts}, index);
    }
    for (size_t thread = worker; thread < by_thread.size(); thread += workers)
      by_thread[thread].Add(item, 0, std::move(tracks[thread / workers]));
  });
}

// Below a thread's zones. An idle CPU's lane has room only for the outermost.
void AddCalls(const Trace& trace, std::vector<Lane>& lanes, bool of_idle_cpus) {
  const std::vector<ProfiledCall>& calls = ObjectsOf(trace).calls;
  std::map<std::pair<uint32_t, size_t>, Track> tracks;
  for (uint32_t index = 0; index < calls.size(); ++index) {
    const ProfiledCall& call = calls[index];
    if ((call.thread == ThreadId::kIdle) != of_idle_cpus || (of_idle_cpus && call.depth > 0)) continue;
    const size_t row = of_idle_cpus ? 0 : trace.zones.LevelsOf(call.thread).size() + call.depth;
    tracks[{of_idle_cpus ? call.cpu : Index(call.thread), row}].Add(call.range, index);
  }
  for (auto& [place, track] : tracks) lanes[place.first].Add(Item::kCall, place.second, std::move(track));
}

Area IdleArea(const Trace& trace, const InterruptedRuns& interrupted) {
  Area area{"CPUs"};
  if (const Missing* missing = trace.FindMissing(Data::kSwitches)) {
    area.lanes.push_back(NoteLane(*missing));
    return area;
  }
  area.lanes.resize(trace.scheduling.cpus.size());
  ParallelFor(area.lanes.size(),
              [&](size_t cpu) { area.lanes[cpu] = IdleLane(trace.scheduling.cpus[cpu], interrupted[cpu]); });
  AddCalls(trace, area.lanes, true);
  return area;
}

// The recorded command's come first. Then those with the most zones, since they are what the user measures;
// then the busiest.
void AddProcessAreas(const Trace& trace, const InterruptedRuns& interrupted,
                     std::vector<std::pair<ProcessId, Lane>> charts, std::vector<Area>& areas) {
  // These need far more memory while they are built than after, so they come first.
  std::vector<Lane> contexts = BuildContextLanes(trace);
  std::vector<Lane> instants(trace.threads.size());
  AddInstants(trace.stack_walks, Item::kStackWalk, instants);
  AddInstants(trace.samples, Item::kSample, instants);
  AddInstants(trace.marks, Item::kMark, instants);
  ReturnFreeMemory();

  const ThreadRoles roles(trace);
  std::vector<Lane> threads(trace.threads.size());
  ParallelFor(threads.size() - 1, [&](size_t index) {
    threads[index + 1] = ThreadLane(trace, static_cast<ThreadId>(index + 1), roles, interrupted);
  });
  AddCalls(trace, threads, false);
  for (size_t thread = 0; thread < threads.size(); ++thread)
    std::ranges::move(instants[thread].bands, std::back_inserter(threads[thread].bands));

  struct Ranked {
    Area area;
    std::tuple<size_t, double, size_t> weight;
    bool is_target = false;
  };
  std::map<ProcessId, Ranked> by_process;
  const auto add = [&](ProcessId process, Lane lane) {
    auto& [area, weight, is_target] = by_process[process];
    std::get<0>(weight) += lane.TrackOf(Item::kZone).size();
    std::get<1>(weight) +=
        static_cast<double>(lane.TrackOf(Item::kRun).BusyWithin(kAllTime) + lane.on_gpu.BusyWithin(kAllTime));
    std::get<2>(weight) += lane.TrackOf(Item::kStackWalk).size() + lane.TrackOf(Item::kSample).size();
    area.lanes.push_back(std::move(lane));
  };
  for (Lane& lane : contexts) {
    const ProcessId process = trace.gpu.contexts[static_cast<GpuContextId>(lane.id)].process;
    add(process, std::move(lane));
  }
  for (auto& [process, lane] : charts) {
    if (process != kNone<ProcessId>) add(process, std::move(lane));
  }
  for (const auto& [tid, thread] : trace.threads_by_tid) {
    if (thread != ThreadId::kIdle) add(trace.threads[thread].process, std::move(threads[Index(thread)]));
  }
  for (const Thread& thread : trace.threads) {
    if (thread.tid == kUnknownId) add(thread.process, std::move(threads[Index(trace.threads.IdOf(thread))]));
  }
  for (auto& [process, lane] : BuildAsyncLanes(trace)) add(process, std::move(lane));
  for (size_t process = 1; process < trace.processes.size(); ++process)
    by_process[static_cast<ProcessId>(process)];

  const std::set<ProcessId> target = ProcessesOfTarget(trace);
  std::vector<Ranked*> ranked;
  for (auto& [process, entry] : by_process) {
    entry.area.title = ProcessLabel(trace, process);
    entry.is_target = target.contains(process) && !entry.area.lanes.empty();
    ranked.push_back(&entry);
  }
  std::ranges::stable_sort(ranked, std::greater(),
                           [](const Ranked* entry) { return std::pair(entry->is_target, entry->weight); });
  for (Ranked* entry : ranked) areas.push_back(std::move(entry->area));
}

void AddBuckets(const Trace& trace, std::vector<Area>& areas) {
  constexpr size_t kFewestIntervals = 8192;
  std::vector<std::pair<const Lane*, Band*>> bands;
  for (Area& area : areas) {
    for (Lane& lane : area.lanes) {
      for (Band& band : lane.bands) {
        if (band.track.size() >= kFewestIntervals && !IsInterrupt(band.item))
          bands.emplace_back(&lane, &band);
      }
    }
  }
  ParallelFor(bands.size(), [&](size_t number) {
    const Placed place{.lane = bands[number].first};
    Band& band = *bands[number].second;
    // A large machine fills the window with its idle lanes.
    band.buckets = Buckets(band.track, band.item == Item::kIdle ? 1 : 3, [&](uint32_t id) {
      return StyleOf(trace, ThemeFor(false), place, band.item, id).color;
    });
  });
}

}  // namespace

const Track& Lane::TrackOf(Item item, size_t row) const {
  static const Track no_track;
  const auto band =
      std::ranges::find_if(bands, [&](const Band& other) { return other.item == item && other.row == row; });
  return band == bands.end() ? no_track : band->track;
}

void Lane::Add(Item item, size_t row, Track track) {
  if (track.empty()) return;
  track.Finish();
  bands.push_back({item, row, std::move(track)});
}

Lane NoteLane(const Missing& missing) {
  return {.kind = Lane::Kind::kNote,
          .label = "No " + missing.what,
          .detail = fmt::format("Empty because {}. To see them, {}.", missing.why, missing.fix)};
}

std::shared_ptr<const Timeline> BuildTimeline(std::shared_ptr<const Trace> trace) {
  auto timeline = std::make_shared<Timeline>();
  timeline->areas = BuildAdapterAreas(*trace);
  std::vector<std::pair<ProcessId, Lane>> charts = BuildChartLanes(*trace, *timeline);
  Area of_machine{"Charts", Tint::kHardware, true};
  for (const auto& [process, lane] : charts) {
    if (process == kNone<ProcessId>)
      of_machine.lanes.push_back({lane.kind, lane.id, lane.label, lane.detail});
  }
  timeline->areas.push_back(std::move(of_machine));
  const InterruptedRuns interrupted = FindInterruptedRuns(trace->scheduling);
  timeline->areas.push_back(IdleArea(*trace, interrupted));
  AddProcessAreas(*trace, interrupted, std::move(charts), timeline->areas);
  AddBuckets(*trace, timeline->areas);
  for (const Flip& flip : trace->gpu.flips) {
    if (flip.packet != kNone<GpuPacketId>)
      timeline->flip_of_packet[flip.packet] = trace->gpu.flips.IdOf(flip);
  }
  timeline->trace = std::move(trace);
  return timeline;
}

std::shared_ptr<const PathArea> BuildPathArea(const Trace& trace, PathAccount account) {
  auto built = std::make_shared<PathArea>(PathArea{std::move(account)});
  const PathTarget& target = built->path.target;
  built->story = TellStory(trace, *built);
  built->thread_colors[target.thread] = 0;
  Track segments;
  Track threads;
  Track links;
  const std::vector<PathSegment>& all = built->path.segments;
  for (uint32_t index = 0, first = 0; index < all.size(); ++index) {
    segments.Add(all[index].range, index);
    built->thread_colors.try_emplace(all[index].thread, built->thread_colors.size());
    if (index + 1 < all.size() && all[index + 1].thread == all[index].thread) continue;
    threads.Add({all[first].range.start, all[index].range.end}, first);
    first = index + 1;
  }
  for (uint32_t index = 0; index < built->path.links.size(); ++index)
    links.Add({built->path.links[index].ts, built->path.links[index].ts}, index);
  Lane lane{Lane::Kind::kPath, 0,
            built->frame ? Capitalised(built->frame_name) : DescribeTarget(trace, target)};
  lane.Add(Item::kSegment, 0, std::move(segments));
  lane.Add(Item::kSegmentThread, 0, std::move(threads));
  lane.Add(Item::kLink, 0, std::move(links));
  built->route = BuildRoute(trace, built->path, built->causes.empty() ? nullptr : &built->causes.front());
  const Track& culprit = built->route.culprit;
  Track marked;
  for (size_t i = 0; i < culprit.size(); ++i) marked.Add(culprit.RangeOf(i), culprit.IdOf(i));
  lane.Add(Item::kCulprit, 0, std::move(marked));
  std::string name =
      target.zone == kNone<ZoneId> ? DescribeTarget(trace, target) : std::string(trace.ZoneName(target.zone));
  if (built->frame) name = built->frame_name;
  built->area = {"Critical path of " + name, Tint::kPath, true};
  built->area.lanes.push_back(std::move(lane));
  return built;
}

std::shared_ptr<const PathArea> BuildPathArea(const Trace& trace, const PathTarget& target) {
  return BuildPathArea(trace, AccountFor(trace, target));
}

std::shared_ptr<const PathArea> BuildFramePath(const Trace& trace, const Frames& frames, size_t number,
                                               const Explanation* explanation) {
  return BuildPathArea(trace, AccountFor(trace, frames, number, explanation));
}

}  // namespace stallscope::timeline
