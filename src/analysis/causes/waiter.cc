// Which of the frame's threads was blocked until the cause was over, and through whom it waited.
#include "analysis/basics/names.h"
#include "analysis/basics/statistics.h"
#include "analysis/causes/rules.h"
#include "analysis/causes/thresholds.h"

namespace stallscope::rules {
namespace {

// The threads that the path goes on to after the cause, each once. Kernel workers only pass things on.
std::vector<ThreadId> LaterThreads(const Inquiry& inquiry, const Cause& cause, ThreadId awaited) {
  std::vector<ThreadId> later;
  const auto add = [&](ThreadId thread) {
    if (thread != kNone<ThreadId> && thread != awaited && !inquiry.trace.threads[thread].in_kernel &&
        std::ranges::count(later, thread) == 0)
      later.push_back(thread);
  };
  for (const PathSegment& segment : inquiry.study.paths.frames[inquiry.index].segments) {
    if (segment.range.end > cause.longest.range.end && later.size() < threshold::kMostWaitersTried)
      add(segment.walked);
  }
  add(inquiry.study.FrameAt(inquiry.index).thread);
  return later;
}

// Those that the path passes from `awaited` until it first comes to `waiter`, last first, without its
// detours.
std::vector<ThreadId> ThreadsBetween(const Inquiry& inquiry, const Cause& cause, ThreadId awaited,
                                     ThreadId waiter) {
  std::vector<ThreadId> chain{awaited};
  for (const PathSegment& segment : inquiry.study.paths.frames[inquiry.index].segments) {
    const ThreadId thread = segment.walked;
    if (segment.range.end <= cause.longest.range.end || thread == kNone<ThreadId> || thread == chain.back() ||
        inquiry.trace.threads[thread].in_kernel)
      continue;
    if (thread == waiter) break;
    chain.erase(std::ranges::find(chain, thread), chain.end());
    if (chain.size() <= threshold::kLongestChain) chain.push_back(thread);
  }
  return {chain.rbegin(), chain.rend() - 1};
}

// The longest of its waits that lasted through the cause's longest segment.
Duration TimeBlocked(const Trace& trace, ThreadId thread, TimeRange during) {
  const Wait wait = WaitBefore(trace, thread, trace.scheduling.RunsThrough(thread, during.end - 1));
  if (wait.preempted || wait.since == kNoTime || wait.runnable < during.end) return 0;
  return wait.since < during.end ? wait.runnable - wait.since : 0;
}

bool IsLock(const code::WaitPlace& where) {
  return Mentions(where.place.call, {"mutex", "_lock", "rwlock", "criticalsection", "srwlock"});
}

}  // namespace

void FindWaiter(const Inquiry& inquiry, Cause& cause) {
  const Trace& trace = inquiry.trace;
  const bool is_threads_own = cause.kind == CauseKind::kCpu || inquiry.growth.activity.is_passive();
  if (cause.thread == kNone<ThreadId> || (!is_threads_own && cause.kind != CauseKind::kInversion)) return;
  const ThreadId awaited = is_threads_own ? cause.thread : cause.longest.walked;
  if (is_threads_own && awaited == inquiry.study.FrameAt(inquiry.index).thread) return;
  Duration length = 0;
  for (const TimeRange range : cause.stretches) length += range.length();
  const Duration enough = Scaled(std::min(length, cause.excess), threshold::kMostOf);
  for (const ThreadId thread :
       is_threads_own ? LaterThreads(inquiry, cause, awaited) : std::vector{cause.longest.inverted_waiter}) {
    if (is_threads_own && cause.program != kNone<ProcessId> &&
        trace.ProcessOf(thread, cause.longest.range.end) != cause.program)
      continue;
    Waiter waiter{thread, TimeBlocked(trace, thread, cause.longest.range)};
    const std::vector<code::WaitsAtPlace> waits = AddUpWaits(trace, inquiry.stacks, thread, cause.stretches);
    if (!waits.empty() && waits.front().time >= enough) {
      waiter.time = std::max(waiter.time, waits.front().time);
      waiter.where = waits.front().where;
      waiter.is_on_lock = IsLock(waiter.where);
      ++cause.stacks;
      cause.stacks_cut_short += waiter.where.is_cut_short ? 1 : 0;
    }
    if (is_threads_own && waiter.time < enough) continue;
    waiter.through = ThreadsBetween(inquiry, cause, awaited, thread);
    cause.waiter = std::move(waiter);
    return;
  }
}

}  // namespace stallscope::rules
