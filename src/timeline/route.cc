#include "timeline/route.h"

#include <map>

namespace stallscope::timeline {
namespace {

constexpr size_t kMostRouteLanes = 12;

bool IsOfJob(const PathSegment& segment) {
  return (segment.state == PathState::kGpu || segment.state == PathState::kGpuQueue) &&
         segment.detail != Index(kNone<GpuJobId>);
}

// The longest stretches that make up the cause's excess. The rest is the same work at its usual length.
Track FindCulprit(const Trace& trace, const CriticalPath& path, const Cause& cause) {
  struct Stretch {
    TimeRange range;
    uint32_t first;
  };
  std::vector<Stretch> stretches;
  const Duration bridged = path.target.range.length() / 200;  // A timer tick does not part a stretch.
  for (uint32_t index = 0; index < path.segments.size(); ++index) {
    const PathSegment& segment = path.segments[index];
    if (!OverlapsAny(cause.stretches, segment.range)) continue;
    if (stretches.empty() || segment.range.start - stretches.back().range.end > bridged ||
        LaneOf(trace, segment) != LaneOf(trace, path.segments[stretches.back().first]))
      stretches.push_back({segment.range, index});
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

std::optional<LaneKey> LaneOf(const Trace& trace, const PathSegment& segment) {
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

std::optional<LaneKey> LaneOnRoute(const Trace& trace, const CriticalPath& path, size_t segment) {
  const PathSegment& own = path.segments[segment];
  if (path.target.command != kNone<ProcessId> && own.state == PathState::kContention)
    return LaneKey{LaneKind::kThread, Index(own.walked)};
  return LaneOf(trace, own);
}

std::vector<ThreadId> ThreadsNamedBy(const Cause& cause) {
  std::vector<ThreadId> threads{cause.thread};
  if (cause.meanwhile) threads.push_back(cause.meanwhile->thread);
  if (cause.spun_for) threads.push_back(cause.spun_for->thread);
  std::ranges::copy(cause.Chain(), std::back_inserter(threads));
  return threads;
}

Route BuildRoute(const Trace& trace, const CriticalPath& path, const Cause* cause) {
  Route route;
  std::map<LaneKey, Duration> times;
  const std::vector<PathSegment>& all = path.segments;
  for (uint32_t index = 0, first = 0; index < all.size(); ++index) {
    const std::optional<LaneKey> lane = LaneOnRoute(trace, path, index);
    if (lane) times[*lane] += all[index].range.length();
    // The thread that was kept from its core is half of the story.
    if (all[index].state == PathState::kContention &&
        lane != LaneKey{LaneKind::kThread, Index(all[index].walked)})
      times[{LaneKind::kThread, Index(all[index].walked)}] += all[index].range.length();
    if (index + 1 < all.size() && LaneOnRoute(trace, path, index + 1) == lane) continue;
    route.stops.Add({all[first].range.start, all[index].range.end}, first);
    first = index + 1;
  }
  route.stops.Finish();
  if (cause != nullptr) route.culprit = FindCulprit(trace, path, *cause);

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
