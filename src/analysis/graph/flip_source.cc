#include "analysis/graph/flips.h"

#include "analysis/basics/statistics.h"
#include "analysis/graph/thresholds.h"
#include "base/search.h"

namespace stallscope {
namespace {

// Back through the worker's waits for fences and earlier flips, to where it was given the work.
void FollowWorker(const Trace& trace, FlipSource& source) {
  size_t number = trace.scheduling.RunsThrough(source.worker, source.ready);
  for (int step = 0; step < graph::kCommitWaitsFollowed && number > 0; ++step) {
    const Wait wait = WaitBefore(trace, source.worker, --number);
    if (wait.preempted) continue;
    const WakeCause cause = CauseOf(trace, wait);
    if (cause.evidence == Evidence::kGpuJob && source.job == kNone<GpuJobId>)
      source.job = static_cast<GpuJobId>(cause.detail);
    if (IsInMidCall(trace, wait)) continue;
    if (cause.waker != kNone<ThreadId> && !trace.threads[cause.waker].in_kernel) {
      source.thread = cause.waker;
      source.requested = wait.wake->ts;
    }
    return;
  }
}

void FindWaiters(const Trace& trace, FlipId id, FlipSource& source) {
  const Flip& flip = trace.gpu.flips[id];
  if (flip.cpu == kNoCpu) return;
  const Cpu& cpu = trace.scheduling.cpus[flip.cpu];
  // A thread may have delivered it, or an interrupt that the trace does not have.
  TimeRange delivery{flip.shown, flip.shown + graph::kLongestPassingOn};
  if (const std::optional<size_t> interrupt = cpu.InterruptAt(flip.shown))
    delivery = {cpu.interrupts.ts[*interrupt], cpu.interrupts.rows[*interrupt].end};
  const size_t end = cpu.wakes.CountThrough(delivery.end);
  for (size_t row = cpu.wakes.CountBefore(delivery.start); row < end; ++row) {
    const ThreadId thread = cpu.wakes.rows[row].target;
    if (thread == kNone<ThreadId> || thread == ThreadId::kIdle) continue;
    const Wait wait = WaitBefore(trace, thread, trace.scheduling.RunsThrough(thread, cpu.wakes.ts[row] - 1));
    if (!wait.wake || wait.wake->ts != cpu.wakes.ts[row] || wait.since == kNoTime) continue;
    const WakeCause cause = CauseOf(trace, wait);
    if (cause.evidence != Evidence::kFlip || cause.detail != Index(id)) continue;
    if (!trace.threads[thread].in_kernel) {
      source.waiter = wait;
    } else if (flip.requested == kNoTime && IsInMidCall(trace, wait) && wait.since > source.ready) {
      source.worker = thread;
      source.ready = std::min(wait.since, flip.shown);
    }
  }
}

// Whether the thread woke `other` in its last run before the wait, as a main thread does its renderer.
bool HandedWorkTo(const Scheduling& scheduling, const Wait& wait, ThreadId other) {
  if (!wait.before || other == kNone<ThreadId> || other == ThreadId::kIdle) return false;
  const size_t through = scheduling.WakesThrough(other, wait.since);
  for (size_t number = through - std::min(through, graph::kRowsOfAWake); number < through; ++number) {
    const auto [ts, cpu, wake] = scheduling.WakeOf(other, number);
    if (ts >= wait.before->range.start && wake.waker == wait.thread && wake.level == Level::kThread &&
        wake.kind == WakeKind::kWoken)
      return true;
  }
  return false;
}

// With no worker to tell, a refresh that the flip let pass is put down to a job of the thread's, or of one
// that it handed work to, only if this is the first vsync after that job's end, and the thread had not
// itself just waited for its picture.
GpuJobId InferJob(const Trace& trace, const Flip& flip, const Wait& wait) {
  if (WholeRefreshesWithin(trace.gpu.displays[flip.display], {wait.since, flip.shown}) <= 0)
    return kNone<GpuJobId>;
  const size_t runs = trace.scheduling.RunsThrough(wait.thread, wait.since);
  if (runs > 0 && CauseOf(trace, WaitBefore(trace, wait.thread, runs - 1)).state == PathState::kGpu)
    return kNone<GpuJobId>;
  GpuJobId last = kNone<GpuJobId>;
  Time last_end = wait.since;
  const auto ended = [&](GpuJobId job) { return trace.gpu.jobs[job].ended; };
  for (const GpuQueue& queue : trace.gpu.queues) {
    const auto end = std::ranges::upper_bound(queue.jobs, flip.shown, {}, ended);
    for (auto id = std::ranges::upper_bound(queue.jobs, last_end, {}, ended); id < end; ++id) {
      const GpuJob& job = trace.gpu.jobs[*id];
      if (job.thread == wait.thread ? job.submitted <= wait.since
                                    : HandedWorkTo(trace.scheduling, wait, job.thread))
        std::tie(last, last_end) = std::pair(*id, job.ended);
    }
  }
  return WholeRefreshesWithin(trace.gpu.displays[flip.display], {last_end, flip.shown}) == 0
             ? last
             : kNone<GpuJobId>;
}

FlipId FlipAhead(const Gpu& gpu, FlipId id, Time ready) {
  const Flip& flip = gpu.flips[id];
  for (uint32_t back = 1; back <= std::min(Index(id), graph::kFlipsLookedAt); ++back) {
    const auto other = static_cast<FlipId>(Index(id) - back);
    const Time shown = gpu.flips[other].shown;
    if (gpu.flips[other].display == flip.display && shown != kNoTime && shown < flip.shown)
      return shown > ready ? other : kNone<FlipId>;
  }
  return kNone<FlipId>;
}

Duration RefreshesAfterAVsync(const Display& display, TimeRange wait) {
  const std::vector<Time>& vsyncs = display.vsyncs;
  const auto is_before = [&](size_t row) { return vsyncs[row] <= wait.start; };
  for (size_t row = CountNearLast(&vsyncs, vsyncs.size(), is_before);
       row < vsyncs.size() && vsyncs[row] <= wait.end; ++row) {
    const Time vsync = vsyncs[row];
    const Duration refresh = (row + 1 == vsyncs.size() ? wait.end : vsyncs[row + 1]) - vsync;
    const Duration margin = std::min(graph::kLongestLatchMargin, refresh / 8);
    if (vsync - wait.start <= margin) continue;
    return wait.end - vsync > std::max(refresh / 2, graph::kLongestLatchMargin / 2) ? wait.end - vsync : 0;
  }
  return 0;
}

}  // namespace

FlipSource SourceOf(const Trace& trace, FlipId id) {
  const Gpu& gpu = trace.gpu;
  const Flip& flip = gpu.flips[id];
  FlipSource source{flip.thread, flip.requested, flip.job};
  FindWaiters(trace, id, source);
  if (source.worker != kNone<ThreadId>) {
    FollowWorker(trace, source);
    return source;
  }
  if (flip.requested == kNoTime && source.waiter) {
    source.thread = source.waiter->thread;
    source.requested = source.waiter->since;
    source.job = InferJob(trace, flip, *source.waiter);
    source.inferred = true;
  }
  if (source.job != kNone<GpuJobId> && gpu.jobs[source.job].ended > flip.shown) source.job = kNone<GpuJobId>;
  if (source.requested == kNoTime) return source;
  source.ready =
      std::max(source.requested, source.job == kNone<GpuJobId> ? kNoTime : gpu.jobs[source.job].ended);
  if (!source.inferred) source.ahead = FlipAhead(gpu, id, source.ready);
  if (source.ahead != kNone<FlipId>) source.ready = gpu.flips[source.ahead].shown;
  return source;
}

Duration FixedRefreshOf(const Display& display) {
  if (display.is_variable || display.vsyncs.empty()) return 0;
  return display.period > 0 ? display.period : Median(Gaps(display.vsyncs));
}

// No vsync marks those that nobody asked to hear of, nor those that a variable refresh left out.
Duration WholeRefreshesWithin(const Display& display, TimeRange wait) {
  if (const Duration marked = RefreshesAfterAVsync(display, wait); marked > 0 || display.period <= 0)
    return marked;
  const Duration beyond_latch = wait.end - std::max(wait.start, -kMaxTime) - graph::kLongestLatchMargin;
  return std::max<Duration>(0, beyond_latch / display.period * display.period);
}

Time ReadyTimeOf(const Trace& trace, const Present& present) {
  return std::max({present.call.start, present.ready,
                   present.job == kNone<GpuJobId> ? kNoTime : trace.gpu.jobs[present.job].ended});
}

Time DoneTimeOf(const Trace& trace, const Present& present) {
  return std::max(ReadyTimeOf(trace, present), present.is_swap() ? present.call.end : kNoTime);
}

}  // namespace stallscope
