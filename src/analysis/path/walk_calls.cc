// The walk's steps along a thread whose own trace says what it waited for, and through CUDA's streams.
#include "analysis/path/walker.h"

namespace stallscope {
namespace {

// Without its launch, only a job that follows closely is known to have waited for the one before it.
constexpr Duration kLongestTurnaround = 50 * kMicrosecond;

constexpr Duration kCoarsestTick = kMicrosecond;

// Where context switches tell what the thread did.
TimeRange ScheduledRange(const Scheduling& scheduling, ThreadId thread) {
  const size_t runs = scheduling.RunCount(thread);
  if (runs == 0) return {kNoTime, kNoTime};
  return {scheduling.cpus[scheduling.RunOf(thread, 0).cpu].covered.start,
          scheduling.cpus[scheduling.RunOf(thread, runs - 1).cpu].covered.end};
}

}  // namespace

GpuJobId JobAheadOf(const Gpu& gpu, GpuJobId id, Time ts) {
  constexpr ptrdiff_t kMostOverlapping = 8;
  const std::vector<GpuJobId>& jobs = gpu.queues[gpu.jobs[id].queue].jobs;
  const auto running =
      std::ranges::upper_bound(jobs, ts, {}, [&](GpuJobId job) { return gpu.jobs[job].ended; });
  // Jobs of one stream can overlap. Those of no length can share an instant, and then go by their ids.
  const auto is_ahead = [&](GpuJobId other) {
    return std::pair(gpu.jobs[other].started, other) < std::pair(std::min(ts, gpu.jobs[id].started), id);
  };
  for (auto other = running; other != jobs.end() && other - running < kMostOverlapping; ++other) {
    if (is_ahead(*other)) return *other;
  }
  for (auto other = running; other != jobs.begin() && running - other < kMostOverlapping;) {
    if (is_ahead(*--other)) return *other;
  }
  return kNone<GpuJobId>;
}

void Walker::StepBetweenStalls(const ThreadStalls& stalls) {
  const bool is_first = std::exchange(may_be_waiting_, false);
  const TimeRange scheduled = ScheduledRange(scheduling_, thread_);
  const bool is_scheduled = scheduled.start < now_ && now_ <= scheduled.end;
  const Time edge = is_scheduled ? scheduled.start : (now_ > scheduled.end ? scheduled.end : kNoTime);
  const Stall* stall = StallBefore(stalls.for_jobs, now_);
  // Wake-ups say better who waited for which thread.
  const Stall* for_thread = is_scheduled ? nullptr : StallBefore(stalls.for_threads, now_);
  if (for_thread != nullptr && (stall == nullptr || for_thread->range.start > stall->range.start))
    stall = for_thread;

  if (stall != nullptr && now_ <= stall->range.end) {
    // What ends the wait, even after the interval, tells what it was for.
    if (is_first && stall->job != kNone<GpuJobId>) now_ = stall->range.end;
    return WalkStall(*stall);
  }
  const bool is_resuming = stall != nullptr && now_ <= stall->resumed;
  const Time from =
      std::max(edge, stall == nullptr ? kNoTime : (is_resuming ? stall->range.end : stall->resumed));
  if (!is_scheduled)
    return WalkWithoutSwitches(from, stalls.drives_gpu && !(is_resuming && stall == for_thread));
  // Whoever told the thread that its job was done only passed that on.
  const bool stayed = std::exchange(stays, stays || is_resuming);
  const Time start = std::exchange(start_, std::max(start_, from));
  FindRun(is_first);
  for (is_between_stalls_ = true; is_between_stalls_ && now_ > start_;) StepBySwitches();
  if (!has_met_other) start_ = start;
  stays = stayed;
}

void Walker::WalkWithoutSwitches(Time from, bool works) {
  const auto& levels = trace_.zones.LevelsOf(thread_);
  if (works && !levels.empty()) {
    EmitUnknown(std::max(from, levels.front().back().range.end), Evidence::kNotCovered);
    PathSegment running = Own(PathState::kRunning);
    running.link_inferred = true;
    EmitByZone(std::max(from, levels.front().front().range.start), running, thread_);
  }
  EmitUnknown(from, Evidence::kNotCovered);
}

void Walker::WalkStall(const Stall& stall) {
  const Wait wait{.thread = thread_, .since = stall.range.start};
  if (stall.job == kNone<GpuJobId>) {
    if (stays || !PassTo(stall.waker, PathLink::Kind::kReadied, wait))
      EmitUnknown(stall.range.start, Evidence::kOtherThread);
    return;
  }
  PathSegment segment = Own(PathState::kGpu, Evidence::kGpuJob, Index(stall.job));
  segment.zone = trace_.zones.InnermostBefore(thread_, stall.range.end).zone;
  segment.link_inferred = stall.inferred;
  if (stays) return Emit(stall.range.start, segment);
  if (!WalkStream(wait, segment)) EmitUnknown(stall.range.start, Evidence::kUnknownFence);
}

// Back through the job, those ahead of it and those that it awaited, to a launch. Every segment has the zone
// of the call that waited.
bool Walker::WalkStream(const Wait& wait, PathSegment segment) {
  const Gpu& gpu = trace_.gpu;
  while (++steps_in_place_ <= kMaxStepsInPlace) {
    const auto id = static_cast<GpuJobId>(segment.detail);
    const GpuJob& job = gpu.jobs[id];
    segment.thread = job.thread;
    Emit(job.started, segment);
    if (now_ <= start_) return true;

    const GpuJobId ahead = JobAheadOf(gpu, id, now_);
    GpuJobId next = kNone<GpuJobId>;
    Time ready = job.queued;
    const auto consider = [&](GpuJobId other) {
      if (other == kNone<GpuJobId> || gpu.jobs[other].started > now_) return;
      const Time done = std::min(gpu.jobs[other].ended, now_);
      if (done > ready) std::tie(next, ready) = std::pair(other, done);
    };
    consider(ahead);
    for (const GpuDependency& dependency :
         std::ranges::equal_range(gpu.dependencies, id, {}, &GpuDependency::job)) {
      if (gpu.jobs[dependency.awaited].ended <= job.started + kCoarsestTick) consider(dependency.awaited);
    }
    if (job.queued == kNoTime && ready < now_ - kLongestTurnaround) return false;

    segment.state = PathState::kGpuQueue;
    segment.evidence = Evidence::kLaunch;
    segment.link_inferred = false;
    Emit(ready, segment);
    if (next == kNone<GpuJobId>) return PassTo(job.thread, PathLink::Kind::kRequested, wait);
    segment.state = next == ahead ? PathState::kGpuQueue : PathState::kGpu;
    segment.evidence = next == ahead ? Evidence::kOwnJobAhead : Evidence::kGpuJob;
    segment.detail = Index(next);
    segment.link_inferred = next != ahead && handovers_.Of(id).dependency_inferred;
  }
  return false;
}

}  // namespace stallscope
