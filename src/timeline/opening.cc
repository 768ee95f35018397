#include "timeline/opening.h"

#include <map>
#include <set>

#include "analysis/basics/target.h"
#include "report/summary_parts.h"

namespace stallscope::timeline {
namespace {

constexpr size_t kMostFindings = 4;  // More would not fit on a screen.
constexpr size_t kMostOfAProcess = 8;
constexpr size_t kMostBusiest = 8;
constexpr size_t kMostSpare = 48;
constexpr size_t kMostContexts = 4;
constexpr size_t kJobsLookedAt = 256;  // Of each queue, to find who submits them.
// Each of these is one part in so many.
constexpr Duration kOfAFindingsPath = 5;
constexpr Duration kOfACommandsPath = 100;
constexpr Duration kOfACommandForAStranger = 4;
constexpr Duration kOfTheBusiestSibling = 20;
constexpr Duration kOfTheBusiest = 10;

template <typename Key>
std::vector<std::pair<Key, Duration>> LargestFirst(const std::map<Key, Duration>& times) {
  std::vector<std::pair<Key, Duration>> sorted(times.begin(), times.end());
  std::ranges::stable_sort(sorted, std::greater(), [](const auto& entry) { return entry.second; });
  return sorted;
}

// A zone that lacks an end is drawn to the end of the trace, however short it was.
Duration TimeInWholeZones(const Trace& trace, const Track& zones, TimeRange range) {
  const Zone& first = trace.zones.all[static_cast<ZoneId>(zones.IdOf(0))];
  const Zone& last = trace.zones.all[static_cast<ZoneId>(zones.IdOf(zones.size() - 1))];
  if (first.begin_missing) range.start = std::max(range.start, first.range.end);
  if (last.end_missing) range.end = std::min(range.end, last.range.start);
  return range.empty() ? 0 : zones.BusyWithin(range);
}

// As one around the whole program, or one in which a profiler notes how long it recorded.
bool IsOneZoneThroughout(const Trace& trace, const Lane& thread) {
  const Track& zones = thread.TrackOf(Item::kZone);
  return thread.bands.size() == 1 && zones.size() == 1 &&
         zones.RangeOf(0).length() >= trace.info.range.length() / 10 * 9;
}

// Its running time; without switches, its time in zones or calls; or else how many samples it has.
Duration WorkOf(const Trace& trace, const Lane& thread, TimeRange range) {
  if (trace.FindMissing(Data::kSwitches) == nullptr) return thread.TrackOf(Item::kRun).BusyWithin(range);
  if (IsOneZoneThroughout(trace, thread)) return 1;
  Duration work = 0;
  for (const Band& band : thread.bands) {
    const Duration time =
        band.item == Item::kZone ? TimeInWholeZones(trace, band.track, range) : band.track.BusyWithin(range);
    work = std::max({work, time, static_cast<Duration>(band.track.Within(range).count())});
  }
  return work;
}

class LaneChooser {
 public:
  LaneChooser(const Timeline& timeline, TimeRange range)
      : timeline_(timeline), trace_(*timeline.trace), target_(ProcessesOfTarget(trace_)) {
    std::map<ThreadId, Duration> work;
    for (const Area& area : timeline.areas) {
      for (const Lane& lane : area.lanes) {
        if (lane.kind == LaneKind::kThread && !lane.bands.empty())
          work[static_cast<ThreadId>(lane.id)] = WorkOf(trace_, lane, range);
        if (lane.kind == LaneKind::kContext) on_gpu_[lane.id] = lane.on_gpu.BusyWithin(range);
      }
    }
    busiest_ = LargestFirst(work);
  }

  std::vector<LaneKey> Choose(const Explanation& explanation) {
    std::set<ProcessId> programs = target_;
    if (explanation.command) AddCommand(explanation.command->path);
    if (explanation.stalls) {
      AddFindings(explanation.stalls->explained);
      Add(explanation.stalls->program.threads.front());
      programs.insert(explanation.stalls->program.process);
    } else if (!explanation.command) {
      AddFindings(explanation);
      if (!explanation.frames.streams.empty()) programs.insert(explanation.frames.streams.front().process);
    }
    programs.erase(kNone<ProcessId>);
    AddUsersOfGpu();
    AddThreadsOf(programs);
    if (explanation.command) AddStrangers(explanation.command->path);
    if (target_.empty() || lanes_.empty()) AddBusiest();
    AddAsyncLanes();
    return std::move(lanes_);
  }

  // After Choose. Beside a target, a stranger would only distract.
  std::vector<LaneKey> ChooseSpare() const {
    std::vector<LaneKey> spare;
    for (const auto& [thread, work] : busiest_) {
      const LaneKey lane{LaneKind::kThread, Index(thread)};
      if (work > 0 && spare.size() < kMostSpare && !chosen_.contains(lane) && !trace_.IsRecorder(thread) &&
          (target_.empty() || IsOfTarget(thread)))
        spare.push_back(lane);
    }
    return spare;
  }

 private:
  void Add(LaneKey lane) {
    if (chosen_.insert(lane).second) lanes_.push_back(lane);
  }
  void Add(ThreadId thread) {
    if (thread != kNone<ThreadId> && thread != ThreadId::kIdle) Add({LaneKind::kThread, Index(thread)});
  }
  bool IsOfTarget(ThreadId thread) const { return target_.contains(trace_.threads[thread].process); }

  std::vector<std::pair<ThreadId, Duration>> ThreadsOn(const CriticalPath& path) const {
    std::map<ThreadId, Duration> times;
    for (const PathSegment& segment : path.segments) {
      times[segment.thread] += segment.range.length();
      if (segment.walked != segment.thread) times[segment.walked] += segment.range.length();
    }
    times.erase(kNone<ThreadId>);
    return LargestFirst(times);
  }

  // Those with a fair part of the path come in its order, so that it runs down the screen.
  void AddCommand(const CriticalPath& path) {
    std::map<ThreadId, Duration> times;
    std::map<ThreadId, Time> reached;
    for (const PathSegment& segment : path.segments) {
      if (segment.walked == kNone<ThreadId> || !IsOfTarget(segment.walked)) continue;
      times[segment.walked] += segment.range.length();
      reached.try_emplace(segment.walked, segment.range.start);
    }
    auto threads = LargestFirst(times);
    size_t fair = 0;
    while (fair < std::min(threads.size(), kMostBusiest) &&
           threads[fair].second >= path.target.range.length() / kOfACommandsPath)
      ++fair;
    std::ranges::stable_sort(std::span(threads).first(fair), {},
                             [&](const auto& entry) { return reached.at(entry.first); });
    for (const auto& [thread, time] : threads) Add(thread);
  }

  void AddStrangers(const CriticalPath& path) {
    for (const auto& [thread, time] : ThreadsOn(path)) {
      if (time >= path.target.range.length() / kOfACommandForAStranger) Add(thread);
    }
  }

  void AddFindings(const Explanation& explanation) {
    const Frames& frames = explanation.frames;
    const auto add_thread_of = [&](const FrameStream& stream) {
      if (!stream.frames.empty()) Add(frames.all[stream.frames[stream.frames.size() / 2]].thread);
    };
    const bool has_target = std::ranges::any_of(frames.streams, &FrameStream::is_target);
    // Where all frames are on time, a page's long tasks are the answer.
    if (!has_target && !explanation.streams.empty() && StreamOfTopic(explanation) != 0)
      Add(explanation.WorstOf(explanation.findings.front()).target.thread);
    for (const FrameStream& stream : frames.streams) {
      if (stream.is_in_front || (&stream == &frames.streams.front() && stream.unit != Unit::kStall))
        add_thread_of(stream);
    }
    for (size_t i = 0; i < std::min(explanation.findings.size(), kMostFindings); ++i) {
      const LateFrame& worst = explanation.WorstOf(explanation.findings[i]);
      if (has_target && !frames.streams[frames.all[worst.frame].stream].is_target) continue;
      Add(worst.target.thread);
      for (const ThreadId thread : ThreadsNamedBy(worst.causes.front())) Add(thread);
      for (const auto& [thread, time] : ThreadsOn(FindCriticalPath(trace_, worst.target))) {
        if (time >= worst.target.range.length() / kOfAFindingsPath) Add(thread);
      }
    }
  }

  // The busiest contexts, each with the thread that submits most to it.
  void AddUsersOfGpu() {
    std::map<uint32_t, std::map<ThreadId, Duration>> submitted;
    for (const GpuQueue& queue : trace_.gpu.queues) {
      for (size_t i = 0; i < queue.jobs.size(); i += queue.jobs.size() / kJobsLookedAt + 1) {
        const GpuJob& job = trace_.gpu.jobs[queue.jobs[i]];
        if (job.thread != kNone<ThreadId>) submitted[Index(job.context)][job.thread] += 1;
      }
    }
    const auto contexts = LargestFirst(on_gpu_);
    size_t added = 0;
    for (const auto& [context, time] : contexts) {
      const bool is_own = target_.contains(trace_.gpu.contexts[static_cast<GpuContextId>(context)].process);
      // Beside a target, another program counts only if it could have been in the way.
      const Duration least =
          (target_.empty() ? contexts.front().second : trace_.info.range.length()) / kOfTheBusiest;
      if ((!is_own && time < least) || ++added > kMostContexts) continue;
      Add({LaneKind::kContext, context});
      if (!submitted[context].empty()) Add(LargestFirst(submitted[context]).front().first);
    }
  }

  // Each process has its main thread, and those that do a fair part of its work.
  void AddThreadsOf(const std::set<ProcessId>& processes) {
    std::map<ProcessId, std::pair<Duration, size_t>> seen;  // The work of its busiest, and how many it has.
    for (const auto& [thread, work] : busiest_) {
      const ProcessId process = trace_.threads[thread].process;
      if (!processes.contains(process)) continue;
      auto& [most, count] = seen.try_emplace(process, work, 0).first->second;
      const bool is_main = trace_.TidOf(thread) == trace_.PidOf(process);
      if (is_main || (++count <= kMostOfAProcess && work >= most / kOfTheBusiestSibling)) Add(thread);
    }
  }

  void AddBusiest() {
    Duration most = 0;
    size_t added = 0;
    for (const auto& [thread, work] : busiest_) {
      if (trace_.IsRecorder(thread)) continue;
      most = std::max(most, work);
      if (work == 0 || work < most / kOfTheBusiest || ++added > kMostBusiest) return;
      Add(thread);
    }
  }

  // They come under their process's threads, so they are left out where they would push another's away.
  void AddAsyncLanes() {
    std::vector<const Area*> areas;
    for (const Area& area : timeline_.areas) {
      if (lanes_.empty() || std::ranges::any_of(area.lanes, [&](const Lane& lane) {
            return chosen_.contains({lane.kind, lane.id});
          }))
        areas.push_back(&area);
    }
    if (areas.size() > 1 && !lanes_.empty()) return;
    for (const Area* area : areas) {
      for (const Lane& lane : area->lanes) {
        if (lane.kind == LaneKind::kAsync) Add({lane.kind, lane.id});
      }
    }
  }

  const Timeline& timeline_;
  const Trace& trace_;
  const std::set<ProcessId> target_;
  std::vector<std::pair<ThreadId, Duration>> busiest_;
  std::map<uint32_t, Duration> on_gpu_;  // By context.
  std::vector<LaneKey> lanes_;
  std::set<LaneKey> chosen_;
};

// Its threads have the colours of the first screen's shares, and whoever merely held a core is grey.
void AddPathOfCommand(const Trace& trace, const PathAccount& account, Opening& opening) {
  auto path = std::make_shared<PathArea>(*BuildPathArea(trace, account));
  if (account.command) opening.shares = SharesOfPath(trace, *account.command);
  for (auto& [thread, color] : path->thread_colors) {
    const auto share = opening.shares.find(trace.ProcessOf(thread, kMaxTime));
    color = share == opening.shares.end() ? kGreySeries : share->second.place;
  }
  opening.path = std::move(path);
}

}  // namespace

std::shared_ptr<const Opening> ChooseOpening(const Timeline& timeline, const Explanation& explanation,
                                             TimeRange range) {
  LaneChooser chooser(timeline, range);
  auto opening = std::make_shared<Opening>(Opening{chooser.Choose(explanation)});
  opening->spare = chooser.ChooseSpare();
  if (explanation.command) AddPathOfCommand(*timeline.trace, *explanation.command, *opening);
  if (explanation.stalls && !explanation.stalls->explained.frames.all.empty())
    opening->stalls = explanation.stalls;
  return opening;
}

std::shared_ptr<const PathArea> BuildStallPath(const Trace& trace, const Stalls& stalls, size_t number) {
  const LateFrame& stall = stalls.explained.late_frames[number];
  PathTarget target = stall.target;
  target.frame.reset();  // That would be taken for a number of the chart's.
  PathAccount account = AccountFor(trace, target);
  account.causes = stall.causes;
  return BuildPathArea(trace, std::move(account));
}

}  // namespace stallscope::timeline
