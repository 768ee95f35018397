#include "timeline/lanes.h"

#include <fmt/core.h>

#include <map>

#include "analysis/basics/target.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "model/objects.h"
#include "report/path_text.h"
#include "report/words.h"
#include "timeline/chart_lanes.h"
#include "timeline/paint.h"
#include "timeline/run_lanes.h"

namespace stallscope::timeline {
namespace {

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

Area IdleArea(const Trace& trace, std::vector<Lane> lanes) {
  if (const Missing* missing = trace.FindMissing(Data::kSwitches)) {
    lanes.clear();
    lanes.push_back(NoteLane(*missing));
  } else {
    AddCalls(trace, lanes, true);
  }
  return {.title = "CPUs", .lanes = std::move(lanes)};
}

// The recorded command's come first. Then those with the most zones, since they are what the user measures;
// then the busiest.
void AddProcessAreas(const Trace& trace, std::vector<Lane> contexts,
                     std::vector<std::pair<ProcessId, Lane>> charts, std::vector<Lane> threads,
                     std::vector<Area>& areas) {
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

std::unordered_map<GpuPacketId, FlipId> FindFlipsOfPackets(const Gpu& gpu) {
  std::unordered_map<GpuPacketId, FlipId> flips(gpu.flips.size());
  for (const Flip& flip : gpu.flips) {
    if (flip.packet != kNone<GpuPacketId>) flips[flip.packet] = gpu.flips.IdOf(flip);
  }
  return flips;
}

// Asking for an item's colour can cost more than all else that a bucket needs.
std::function<uint32_t(uint32_t)> LooksOf(const Trace& trace, const Lane& lane, Item item) {
  const auto color_of = [&trace, &theme = ThemeFor(false), place = Placed{.lane = &lane}, item](uint32_t id) {
    return StyleOf(trace, theme, place, item, id).color;
  };
  if (item == Item::kIdle || IsInstant(item)) return [](uint32_t /*id*/) { return 0U; };
  if (item != Item::kZone) return color_of;
  return [&trace, color_of, names = KeyMap(), colors = std::vector<Color>()](uint32_t id) mutable {
    const uint32_t name = names.Intern(0, Index(trace.zones.all[static_cast<ZoneId>(id)].name));
    return name < colors.size() ? colors[name] : colors.emplace_back(color_of(id));
  };
}

// A large machine fills the window with its idle lanes.
size_t IntervalsInBucket(const Band& band) { return band.item == Item::kIdle ? 1 : 3; }

const Buckets& MakeBucketsOnce(const Trace& trace, const Lane& lane, const Band& band) {
  std::call_once(band.wide->made, [&] {
    band.wide->buckets = Buckets(band.track, IntervalsInBucket(band), LooksOf(trace, lane, band.item));
  });
  return band.wide->buckets;
}

void PrepareBuckets(const Trace& trace, std::vector<Area>& areas) {
  constexpr size_t kFewestIntervals = 8192;
  constexpr size_t kTooManyToWaitFor = 200'000;
  std::vector<std::pair<const Lane*, const Band*>> longest;
  for (Area& area : areas) {
    for (Lane& lane : area.lanes) {
      for (Band& band : lane.bands) {
        if (band.track.size() < kFewestIntervals || IsInterrupt(band.item)) continue;
        band.wide = std::make_shared<Band::Wide>();
        if (band.track.size() >= kTooManyToWaitFor) longest.emplace_back(&lane, &band);
      }
    }
  }
  ParallelFor(longest.size(),
              [&](size_t i) { MakeBucketsOnce(trace, *longest[i].first, *longest[i].second); });
}

}  // namespace

const Buckets* BucketsFor(const Trace& trace, const Lane& lane, const Band& band, const Columns& columns) {
  if (!band.wide ||
      static_cast<double>(Buckets::WidthOf(band.track, IntervalsInBucket(band))) > columns.nanoseconds)
    return nullptr;
  return &MakeBucketsOnce(trace, lane, band);
}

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
  std::vector<Lane> contexts;
  std::vector<std::pair<ProcessId, Lane>> charts;
  std::optional<RunLanes> runs;
  std::optional<ThreadRoles> roles;
  std::vector<Lane> instants;
  // The queues need far more memory while they are built than after, so they come before the threads. Only
  // the last two use all cores.
  RunTogether({[&] { contexts = BuildContextLanes(*trace); },
               [&] { timeline->areas = BuildAdapterAreas(*trace); },
               [&] { charts = BuildChartLanes(*trace, *timeline); }, [&] { roles.emplace(*trace); },
               [&] { timeline->flip_of_packet = FindFlipsOfPackets(trace->gpu); },
               [&] { runs.emplace(*trace); }, [&] { instants = BuildInstantLanes(*trace); }});
  ReturnFreeMemory();
  std::vector<Lane> threads = runs->BuildThreadLanes(*roles);
  AddCalls(*trace, threads, false);
  for (size_t thread = 0; thread < threads.size(); ++thread)
    std::ranges::move(instants[thread].bands, std::back_inserter(threads[thread].bands));

  Area of_machine{"Charts", Tint::kHardware, true};
  for (const auto& [process, lane] : charts) {
    if (process == kNone<ProcessId>)
      of_machine.lanes.push_back({lane.kind, lane.id, lane.label, lane.detail});
  }
  timeline->areas.push_back(std::move(of_machine));
  timeline->areas.push_back(IdleArea(*trace, runs->TakeIdleLanes()));
  runs.reset();
  AddProcessAreas(*trace, std::move(contexts), std::move(charts), std::move(threads), timeline->areas);
  ReturnFreeMemory();  // What the tracks outgrew.
  PrepareBuckets(*trace, timeline->areas);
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
  const bool is_frame = built->frame && !built->command;  // A command goes by its program.
  Lane lane{Lane::Kind::kPath, 0, is_frame ? Capitalised(built->frame_name) : DescribeTarget(trace, target)};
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
  if (is_frame) name = built->frame_name;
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
