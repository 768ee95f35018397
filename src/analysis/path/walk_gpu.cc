// The walk's steps through GPU jobs, their queues, flips and presents.
#include "analysis/path/walker.h"

namespace stallscope {
namespace {

bool HasSubmission(const GpuJob& job) {
  return job.submitted != kNoTime && job.thread != kNone<ThreadId> && job.thread != ThreadId::kIdle;
}

// Of the jobs that `id` depended on, the one that ended last, if that was after its submission.
GpuJobId LastAwaitedJob(const Gpu& gpu, GpuJobId id, Time no_later_than) {
  GpuJobId last = id;
  Time ready = gpu.jobs[id].submitted;
  for (const GpuDependency& dependency :
       std::ranges::equal_range(gpu.dependencies, id, {}, &GpuDependency::job)) {
    const Time ended = gpu.jobs[dependency.awaited].ended;
    if (ended > ready && ended <= no_later_than) std::tie(last, ready) = std::pair(dependency.awaited, ended);
  }
  return last == id ? kNone<GpuJobId> : last;
}

}  // namespace

bool AreOfOneProgram(const GpuJob& a, const GpuJob& b) {
  return a.context == b.context || (a.thread == b.thread && a.thread != kNone<ThreadId>) ||
         (a.process == b.process && a.process != kNone<ProcessId>);
}

// From the job's hand-over back to where the kernel thread that made it was woken.
void Walker::WalkFeeder(const GpuJob& job, const Wait& wait) {
  const size_t runs = scheduling_.RunsThrough(job.feeder, now_);
  if (runs == 0 || scheduling_.RunOf(job.feeder, runs - 1).range.end < now_) return;
  NoteWaiter(wait);
  thread_ = job.feeder;
  FindRun(false);
  for (bool preempted = true; preempted && now_ > start_ && runs_before_ > 0;) {
    WalkRun(CheckedRun(trace_, thread_, --runs_before_));
    const Wait before = WaitBefore(trace_, thread_, runs_before_);
    if (before.runnable != kNoTime && now_ > start_) WalkRunnable(before);
    preempted = before.preempted;
  }
}

// From the job's start back to `ready`, when nothing but its queue held it up. Stops at the end of a job of
// the same program, and gives that.
GpuJobId Walker::WalkGpuQueue(const GpuJob& job, Time ready, PathSegment launch, const Wait& wait) {
  launch.state = PathState::kGpuQueue;
  launch.evidence = Evidence::kLaunch;
  const std::vector<GpuJobId>& jobs = trace_.gpu.queues[job.queue].jobs;
  const auto ended = [&](GpuJobId other) { return trace_.gpu.jobs[other].ended; };
  auto ahead = std::ranges::upper_bound(jobs, now_, {}, ended);
  const Time free_since = std::max(ready, ahead == jobs.begin() ? kNoTime : ended(*std::prev(ahead)));
  if (job.feeder != kNone<ThreadId> && job.queued > free_since) {
    EmitByZone(job.queued, launch, thread_);
    Detour(free_since, [&] { WalkFeeder(job, wait); });
  }
  while (ahead != jobs.begin() && now_ > start_ && ended(*std::prev(ahead)) > ready) {
    const GpuJob& other = trace_.gpu.jobs[*--ahead];
    if (&other == &job) continue;
    EmitByZone(other.ended, launch, thread_);
    if (AreOfOneProgram(job, other) && HasSubmission(other) && other.started < now_) return *ahead;
    PathSegment behind = launch;
    behind.evidence = Evidence::kGpuJobAhead;
    behind.detail = Index(*ahead);
    behind.thread = other.thread;
    EmitByZone(std::max(other.started, ready), behind, thread_);
  }
  EmitByZone(ready, launch, thread_);
  return kNone<GpuJobId>;
}

// Back through the job, its queue and the jobs that it awaited, to a submission.
bool Walker::WalkGpuJob(const Wait& wait, PathSegment& segment) {
  for (Time before = kNoTime; std::exchange(before, now_) != now_;) {
    const auto id = static_cast<GpuJobId>(segment.detail);
    const GpuJob& job = trace_.gpu.jobs[id];
    segment.thread = job.thread;
    if (!HasSubmission(job)) return false;
    const bool has_start = job.started != kNoTime && job.queue != kNone<GpuQueueId>;
    if (has_start) EmitByZone(std::max(job.started, job.submitted), segment, thread_);
    GpuJobId next = LastAwaitedJob(trace_.gpu, id, now_);
    const Time ready = next == kNone<GpuJobId> ? job.submitted : trace_.gpu.jobs[next].ended;
    const GpuJobId ahead = has_start ? WalkGpuQueue(job, ready, segment, wait) : kNone<GpuJobId>;
    if (ahead == kNone<GpuJobId>) EmitByZone(ready, segment, thread_);
    if (now_ <= start_) return true;
    if (ahead != kNone<GpuJobId>) next = ahead;
    if (next == kNone<GpuJobId>) return PassTo(job.thread, PathLink::Kind::kRequested, wait);
    segment.state = next == ahead ? PathState::kGpuQueue : PathState::kGpu;
    segment.evidence = next == ahead ? Evidence::kOwnJobAhead : Evidence::kGpuJob;
    segment.detail = Index(next);
    segment.link_inferred = false;
  }
  return false;
}

bool Walker::WalkFlip(const Wait& wait, FlipId id) {
  while (now_ > start_) {
    const Flip& flip = trace_.gpu.flips[id];
    const FlipSource source = SourceOf(trace_, id);
    if (source.ready == kNoTime || OverlapsAny(scheduling_.gaps, {source.ready, now_}) ||
        source.ready < scheduling_.rings_whole_from)
      return false;
    const bool is_first = wait.thread == kNone<ThreadId>;
    if (thread_ == kNone<ThreadId>) thread_ = source.thread;
    const Wait& waiting =
        is_first && source.waiter && source.waiter->thread == thread_ ? *source.waiter : wait;
    PathSegment segment = Own(PathState::kVsync, Evidence::kFlip, Index(id));
    segment.link_inferred = source.inferred;
    EmitByZone(std::max(source.ready, flip.ready), segment, thread_);
    segment.evidence = Evidence::kHandOver;
    EmitByZone(source.ready, segment, thread_);
    if (source.worker != kNone<ThreadId>) return PassTo(source.worker, PathLink::Kind::kRequested, waiting);
    if (source.ahead != kNone<FlipId>) {
      id = source.ahead;
    } else if (source.ready > source.requested) {
      PathSegment job = Own(PathState::kGpu, Evidence::kGpuJob, Index(source.job));
      job.link_inferred = source.inferred;
      return WalkGpuJob(waiting, job);
    } else {
      return source.thread != kNone<ThreadId> && PassTo(source.thread, PathLink::Kind::kRequested, waiting);
    }
  }
  return true;
}

bool Walker::WalkPresent(const Present& present) {
  const Wait nobody;
  const Time ready = DoneTimeOf(trace_, present);
  if (present.flip != kNone<FlipId> && present.shown == now_) {
    if (!present.is_composed()) return WalkFlip(nobody, present.flip);
    // The compositor keeps its own time, so its past is off the path.
    Detour(ready, [&] {
      thread_ = kNone<ThreadId>;
      if (WalkFlip(nobody, present.flip)) WalkThreads();
    });
  }
  EmitUnknown(ready, Evidence::kUntracedFlip);
  const Time job_ended = present.job == kNone<GpuJobId> ? kNoTime : trace_.gpu.jobs[present.job].ended;
  const Time called = present.call.end <= now_ ? present.call.end : present.call.start;
  EmitByZone(std::max(job_ended, called), Own(PathState::kVsync, Evidence::kHandOver, Index(present.flip)),
             thread_);
  PathSegment job = Own(PathState::kGpu, Evidence::kGpuJob, Index(present.job));
  if (job_ended > called) return WalkGpuJob(nobody, job);
  return thread_ != kNone<ThreadId> && PassTo(thread_, PathLink::Kind::kRequested, nobody);
}

void Walker::StartAtScreen() {
  const PathTarget& target = path_.target;
  thread_ = target.thread;
  if (!(target.present != kNone<PresentId> ? WalkPresent(trace_.gpu.presents[target.present])
                                           : WalkFlip({}, target.flip)))
    EmitUnknown(start_, Evidence::kUntracedFlip);
}

}  // namespace stallscope
