#include "analysis/concurrency/segment.h"

#include <fmt/core.h>

#include "report/path_text.h"

namespace stallscope::concurrency {
namespace {

std::string WhyUnexplained(const Trace& trace, const Segment& segment, const Wait& wait) {
  if (OverlapsAny(trace.scheduling.gaps, segment.range)) return "events were lost here";
  if (trace.scheduling.RunCount(segment.thread) == 0) return "the trace never shows it running";
  if (wait.since == kNoTime) return "it was already off the CPU when the trace's context switches begin";
  return segment.range.start < trace.scheduling.rings_whole_from
             ? "some CPU's events had been overwritten here"
             : "a context switch is missing here";
}

std::string WhyBlocked(const Trace& trace, const Blocking& blocking) {
  const Wait& wait = blocking.wait;
  const WakeCause& cause = blocking.cause;
  if (wait.preempted) {
    if (blocking.kind == WaitKind::kThrottled) return "was held back by a limit on its CPU time";
    if (blocking.call) return "gave up its core";
    const ThreadId preemptor = PreemptorOf(wait);
    return preemptor == kNone<ThreadId> ? "left its core while it could still run"
                                        : "preempted by " + trace.ThreadName(preemptor, wait.since);
  }
  if (!wait.wake && blocking.kind == WaitKind::kStopped) return "was stopped";
  if (!wait.wake) return wait.after ? "woke with no recorded waker" : "still waiting when the trace ends";
  if (cause.waker != kNone<ThreadId> && cause.state == PathState::kUnknown) {
    const bool is_new = wait.wake->wake.kind == WakeKind::kCreated;
    return fmt::format("{} by {}{}", is_new ? "created" : "woken",
                       trace.ThreadName(cause.waker, wait.wake->ts),
                       blocking.kind == WaitKind::kUnknown && !is_new
                           ? ", a kernel worker, which tells nothing of what it awaited"
                           : "");
  }
  if (cause.evidence == Evidence::kFlip) {
    const Flip& flip = trace.gpu.flips[static_cast<FlipId>(cause.detail)];
    return fmt::format("waited for a flip of display {}", trace.gpu.displays[flip.display].number);
  }
  return DescribeSegment(trace, {.range = {std::max(wait.since, trace.info.range.start), wait.runnable},
                                 .state = cause.state,
                                 .evidence = cause.evidence,
                                 .cpu = wait.wake->cpu,
                                 .detail = cause.detail,
                                 .thread = wait.thread,
                                 .walked = wait.thread,
                                 .wait_kind = cause.kind});
}

}  // namespace

Blocking BlockingAt(const Trace& trace, ThreadId thread, TimeRange segment, BlockingReader& reader) {
  return reader.Before(thread, trace.scheduling.RunsThrough(thread, segment.start));
}

Segment ReadSegment(const Trace& trace, const ThreadActivity& thread, size_t index, BlockingReader& reader) {
  Segment segment{thread.thread, thread.states.RangeOf(index),
                  static_cast<State>(thread.states.KindOf(index))};
  if (segment.state == State::kExecution) {
    const size_t runs = trace.scheduling.RunsThrough(thread.thread, segment.range.start);
    const Run run = trace.scheduling.RunOf(thread.thread, std::max<size_t>(runs, 1) - 1);
    segment.cpu = run.cpu;
    segment.why = fmt::format("ran on CPU {}, {}", run.cpu, DescribePriority(trace, run.priority));
    return segment;
  }
  const Blocking blocking = BlockingAt(trace, thread.thread, segment.range, reader);
  const Wait& wait = blocking.wait;
  if (!IsSeen(trace, wait, segment.range)) {
    segment.why = WhyUnexplained(trace, segment, wait);
    return segment;
  }
  segment.why =
      segment.state == State::kReady ? "was woken, and waited for a core" : WhyBlocked(trace, blocking);
  if (wait.preempted && wait.before) segment.cpu = wait.before->cpu;
  if (wait.reason) segment.wait_reason = trace.scheduling.wait_reasons[*wait.reason].name;
  if (blocking.call) {
    const Time at = blocking.walk->ts;
    segment.call = trace.DescribeAddress(trace.ProcessOf(thread.thread, at), blocking.call->address, at);
  }
  segment.waker = blocking.cause.waker;
  segment.preemptor = PreemptorOf(wait);
  if (wait.wake) segment.woken = wait.wake->ts;
  if (wait.after) segment.resumed = wait.after->range.start;
  segment.walk = blocking.walk;
  segment.unblocking_walk = FindUnblockingWalk(trace, blocking);
  return segment;
}

const Sample* NearestSample(const Trace& trace, ThreadId thread, TimeRange range, Time ts) {
  const auto is_own = [&](const Sample& sample) { return sample.thread == thread && !sample.in_interrupt; };
  const auto from = [&](Time time) { return std::ranges::lower_bound(trace.samples, time, {}, &Sample::ts); };
  const auto middle = from(std::min(std::max(ts, range.start), range.end));
  const auto first = std::make_reverse_iterator(from(range.start));
  const auto last = from(range.end);
  const auto earlier = std::find_if(std::make_reverse_iterator(middle), first, is_own);
  const auto later = std::find_if(middle, last, is_own);
  if (earlier == first) return later == last ? nullptr : &*later;
  return later != last && later->ts - ts < ts - earlier->ts ? &*later : &*earlier;
}

std::vector<uint64_t> AddressesOf(const Trace& trace, StackId stack) {
  constexpr size_t kDeepest = 256;
  std::vector<uint64_t> addresses;
  for (; stack != kNone<StackId> && addresses.size() < kDeepest; stack = trace.stacks.frames()[stack].caller)
    addresses.push_back(trace.stacks.frames()[stack].address);
  return addresses;
}

std::vector<std::string> NameFrames(const Trace& trace, ThreadId thread,
                                    const std::vector<uint64_t>& addresses, Time at) {
  std::vector<std::string> names;
  names.reserve(addresses.size());
  for (const uint64_t address : addresses)
    names.push_back(trace.DescribeAddress(trace.ProcessOf(thread, at), address, at));
  return names;
}

JobTimes TimesOf(const GpuJob& job) {
  // Clocks drift, so an effect can be stamped before its cause.
  const auto between = [](Time start, Time end) -> std::optional<Duration> {
    if (start == kNoTime || end == kNoTime) return std::nullopt;
    return std::max<Duration>(0, end - start);
  };
  return {between(job.submitted, job.queued), between(job.queued, job.ended),
          between(job.queued, job.started), between(job.started, job.ended)};
}

}  // namespace stallscope::concurrency
