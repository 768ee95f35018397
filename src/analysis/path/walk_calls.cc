// The walk's steps along a thread whose own trace says what it waited for.
#include "analysis/path/walker.h"

namespace stallscope {
namespace {

// Where context switches tell what the thread did.
TimeRange ScheduledRange(const Scheduling& scheduling, ThreadId thread) {
  const size_t runs = scheduling.RunCount(thread);
  if (runs == 0) return {kNoTime, kNoTime};
  return {scheduling.cpus[scheduling.RunOf(thread, 0).cpu].covered.start,
          scheduling.cpus[scheduling.RunOf(thread, runs - 1).cpu].covered.end};
}

}  // namespace

void Walker::StepBetweenStalls(const ThreadStalls& stalls) {
  const bool is_first = std::exchange(may_be_waiting_, false);
  const TimeRange scheduled = ScheduledRange(scheduling_, thread_);
  const bool is_scheduled = scheduled.start < now_ && now_ <= scheduled.end;
  const Time edge = is_scheduled ? scheduled.start : (now_ > scheduled.end ? scheduled.end : kNoTime);
  const Stall* stall = StallBefore(stalls.for_jobs, now_);
  // Wake-ups say better who waited for which thread.
  const bool has_wake_ups = is_scheduled && !scheduling_.wakes_by_thread.empty();
  const Stall* for_thread = has_wake_ups ? nullptr : StallBefore(stalls.for_threads, now_);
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
  // Between event loops, a flow only says who posted the next task.
  const bool is_left =
      stays || (path_.target.stays_on_thread && stall.job == kNone<GpuJobId> && !trace_.loop_tasks.empty());
  const std::vector<Edge> edges = is_left ? std::vector<Edge>() : EdgesInto(trace_, EndOfStall{stall});
  const Edge* last = LastOf(edges);
  if (stall.job == kNone<GpuJobId>) {
    if (last == nullptr ||
        !PassTo(last->arrival.As<ThreadId>(), PathLink::Kind::kReadied, wait, WaitKind::kThread))
      EmitUnknown(stall.range.start,
                  stall.waker == kNone<ThreadId> ? Evidence::kUnknownFence : Evidence::kOtherThread);
    return;
  }
  PathSegment segment = Own(PathState::kGpu, Evidence::kGpuJob, Index(stall.job));
  segment.zone = trace_.zones.InnermostBefore(thread_, stall.range.end).zone;
  segment.link_inferred = stall.inferred;
  segment.wait_kind = WaitKind::kGpu;
  if (last == nullptr) return Emit(stall.range.start, segment);
  WalkStream(wait, segment, stall.range.start);
}

// Where jobs have no launch, the gaps between them are unknown, but the jobs before those gaps are not.
void Walker::WalkStream(const Wait& wait, PathSegment segment, Time floor) {
  while (!WalkJob(wait, segment, kNone<ThreadId>)) {
    const auto job = static_cast<GpuJobId>(segment.detail);
    const GpuJobId ahead = handovers_.IsOnStream(job) ? JobAheadOf(trace_.gpu, job, now_) : kNone<GpuJobId>;
    const Time ended = ahead == kNone<GpuJobId> ? kNoTime : trace_.gpu.jobs[ahead].ended;
    if (ended <= std::max(floor, start_) || ended >= now_) return EmitUnknown(floor, Evidence::kUnknownFence);
    EmitUnknown(ended, Evidence::kUnknownFence);
    segment.detail = Index(ahead);
    segment.link_inferred = true;
  }
}

void Walker::StartAtJob() {
  thread_ = path_.target.thread;
  if (const Time ended = trace_.gpu.jobs[path_.target.job].ended; ended != kNoTime && ended < now_) {
    Detour(ended, [&] {
      if (thread_ == kNone<ThreadId>) return EmitUnknown(start_, Evidence::kNotCovered);
      StandOn(thread_, true);
      WalkThreads();
    });
  }
  if (now_ > start_) WalkStream({}, Own(PathState::kGpu, Evidence::kGpuJob, Index(path_.target.job)), start_);
}

}  // namespace stallscope
