#include "analysis/concurrency/segment.h"

#include <algorithm>

namespace stallscope::concurrency {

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
    segment.priority = run.priority;
    return segment;
  }
  segment.blocking = BlockingAt(trace, thread.thread, segment.range, reader);
  const Blocking& blocking = segment.blocking;
  const Wait& wait = blocking.wait;
  if (!IsSeen(trace, wait, segment.range)) return segment;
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
