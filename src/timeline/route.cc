#include "timeline/route.h"

#include <map>

namespace stallscope::timeline {
namespace {

constexpr size_t kMostRouteLanes = 12;
constexpr size_t kMostTurnsFollowed = 16;  // Of other threads on a core that the path needed.

bool IsOfJob(const PathSegment& segment) {
  return (segment.state == PathState::kGpu || segment.state == PathState::kGpuQueue) &&
         segment.detail != Index(kNone<GpuJobId>);
}

bool IsCrowded(const CriticalPath& path) {
  size_t turns = 0;
  ThreadId holder = kNone<ThreadId>;
  for (const PathSegment& segment : path.segments) {
    if (segment.state == PathState::kInterrupt) continue;
    const ThreadId now = segment.state == PathState::kContention ? segment.thread : kNone<ThreadId>;
    turns += now != kNone<ThreadId> && now != holder ? 1 : 0;
    holder = now;
  }
  return turns > kMostTurnsFollowed || path.target.command != kNone<ProcessId>;
}

// The longest stretches that make up the cause's excess. The rest is the same work at its usual length.
Track FindCulprit(const Trace& trace, const CriticalPath& path, const Route& route, const Cause& cause) {
  struct Stretch {
    TimeRange range;
    uint32_t first;
  };
  std::vector<Stretch> stretches;
  // A timer tick does not part a stretch, and on a crowded machine neither do the turns on a core.
  const Duration bridged = path.target.range.length() / (route.is_crowded ? 25 : 200);
  Duration gap = 0;
  for (uint32_t index = 0; index < path.segments.size(); ++index) {
    const PathSegment& segment = path.segments[index];
    const bool is_in_its_lane =
        !stretches.empty() &&
        route.LaneOf(trace, segment) == route.LaneOf(trace, path.segments[stretches.back().first]);
    if (!OverlapsAny(cause.stretches, segment.range)) {
      if (!route.is_crowded || !is_in_its_lane || segment.state != PathState::kContention)
        gap += segment.range.length();
      continue;
    }
    if (std::exchange(gap, 0) > bridged || !is_in_its_lane) stretches.push_back({segment.range, index});
    stretches.back().range.end = segment.range.end;
  }
  std::ranges::stable_sort(stretches, std::greater(),
                           [](const Stretch& each) { return each.range.length(); });
  size_t kept = 0;
  for (Duration covered = 0; kept < stretches.size() && covered <= cause.excess - cause.excess / 10; ++kept)
    covered += stretches[kept].range.length();
  stretches.resize(kept);
  std::ranges::sort(stretches, {}, &Stretch::first);
  Track culprit;
  for (const Stretch& stretch : stretches) culprit.Add(stretch.range, stretch.first);
  culprit.Finish();
  return culprit;
}

}  // namespace

std::optional<LaneKey> Route::LaneOf(const Trace& trace, const PathSegment& segment) const {
  if (is_crowded && segment.state == PathState::kContention)
    return LaneKey{LaneKind::kThread, Index(segment.walked)};
  if (IsOfJob(segment)) {
    const GpuQueueId queue = trace.gpu.jobs[static_cast<GpuJobId>(segment.detail)].queue;
    if (queue != kNone<GpuQueueId>) return LaneKey{LaneKind::kHardwareQueue, Index(queue)};
  }
  if (segment.evidence == Evidence::kDisplay) return LaneKey{LaneKind::kFlipQueue, segment.detail};
  if ((segment.evidence == Evidence::kFlip || segment.evidence == Evidence::kHandOver) &&
      segment.detail != Index(kNone<FlipId>))
    return LaneKey{LaneKind::kFlipQueue, Index(trace.gpu.flips[static_cast<FlipId>(segment.detail)].display)};
  for (const ThreadId thread : {segment.thread, segment.walked}) {
    if (thread != kNone<ThreadId> && thread != ThreadId::kIdle)
      return LaneKey{LaneKind::kThread, Index(thread)};
  }
  return std::nullopt;
}

std::vector<ThreadId> ThreadsNamedBy(const Cause& cause) {
  std::vector<ThreadId> threads{cause.thread};
  if (cause.meanwhile) threads.push_back(cause.meanwhile->thread);
  if (cause.spun_for) threads.push_back(cause.spun_for->thread);
  std::ranges::copy(cause.Chain(), std::back_inserter(threads));
  return threads;
}

Route BuildRoute(const Trace& trace, const CriticalPath& path, const Cause* cause) {
  Route route{.is_crowded = IsCrowded(path)};
  std::map<LaneKey, Duration> held;  // By those whom the route passes over.
  std::map<LaneKey, Duration> times;
  const std::vector<PathSegment>& all = path.segments;
  for (uint32_t index = 0, first = 0; index < all.size(); ++index) {
    const std::optional<LaneKey> lane = route.LaneOf(trace, all[index]);
    if (lane) times[*lane] += all[index].range.length();
    // The thread that was kept from its core and the one that held it are each half of the story.
    if (const PathSegment& own = all[index]; own.state == PathState::kContention) {
      const LaneKey other{LaneKind::kThread, Index(route.is_crowded ? own.thread : own.walked)};
      if (other != lane) (route.is_crowded ? held : times)[other] += own.range.length();
    }
    if (index + 1 < all.size() && route.LaneOf(trace, all[index + 1]) == lane) continue;
    route.stops.Add({all[first].range.start, all[index].range.end}, first);
    first = index + 1;
  }
  route.stops.Finish();
  if (cause != nullptr) route.culprit = FindCulprit(trace, path, route, *cause);
  for (const auto& [lane, time] : held) {
    if (time >= path.target.range.length() / 10) times[lane] += time;
  }

  std::vector<ThreadId> named = cause == nullptr ? std::vector<ThreadId>() : ThreadsNamedBy(*cause);
  named.insert(named.begin(), path.target.thread);
  for (size_t i = named.size(); i-- > 0;) {
    if (named[i] != kNone<ThreadId>)
      times[{LaneKind::kThread, Index(named[i])}] = kMaxTime - static_cast<Duration>(i);
  }
  // A thread with a pixel or two of the path is not worth a lane.
  for (const auto& [lane, time] : times) {
    if (lane.first != LaneKind::kThread || time >= path.target.range.length() / 400)
      route.lanes.push_back(lane);
  }
  std::ranges::stable_sort(route.lanes, std::greater(), [&](LaneKey lane) { return times.at(lane); });
  route.lanes.resize(std::min(route.lanes.size(), kMostRouteLanes));
  return route;
}

}  // namespace stallscope::timeline
