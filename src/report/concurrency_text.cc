#include "report/concurrency_text.h"

#include <fmt/core.h>

#include "base/text.h"
#include "report/loss_text.h"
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

std::string WhyMissing(const Missing& missing) {
  return fmt::format("Empty because {}. To see {}, {}.", missing.why, missing.what, missing.fix);
}

}  // namespace

std::string WhyOf(const Trace& trace, const Segment& segment) {
  if (segment.state == State::kExecution)
    return fmt::format("ran on CPU {}, {}", segment.cpu, DescribePriority(trace, segment.priority));
  const Wait& wait = segment.blocking.wait;
  if (!IsSeen(trace, wait, segment.range)) return WhyUnexplained(trace, segment, wait);
  return segment.state == State::kReady ? "was woken, and waited for a core"
                                        : WhyBlocked(trace, segment.blocking);
}

std::string WhyNoCpuActivity(const Activity& activity, TimeRange range) {
  if (const Missing* missing = activity.trace->FindMissing(Data::kSwitches)) return WhyMissing(*missing);
  if (activity.CoresWithin(range)[User::kSubject] > 0) return {};
  return activity.subject.cpu_time > 0
             ? "The trace shows no thread of this process running in this range. Zoom out to find where it "
               "ran."
             : "The trace never shows a thread of this process running. Choose another process.";
}

std::string WhyNoGpuActivity(const Activity& activity, TimeRange range) {
  if (const Missing* missing = activity.trace->FindMissing(Data::kGpuJobs)) {
    return WhyMissing(*missing) +
           " If you did, then either nothing used the GPU, or its driver does not report its work and a "
           "newer one may.";
  }
  const Strip::Totals in_range = activity.EnginesWithin(range);
  if (in_range[User::kSubject] > 0) return {};
  if (activity.jobs_submitted == 0) {
    return "This process submitted nothing to the GPU. It may draw on the CPU, or through another process, "
           "as browsers do. The process list gives each one's GPU time.";
  }
  if (activity.EnginesWithin(kAllTime)[User::kSubject] == 0) {
    return fmt::format(
        "The trace does not show when this process's GPU jobs ran ({} submitted). Record for longer, and "
        "with the events that end a job.",
        FormatCount(activity.jobs_submitted));
  }
  if (in_range[User::kUnknown] > 0)
    return "Events of this range were lost or overwritten, and its GPU work with them. " +
           AdviceOnLoss(*activity.trace, range);
  return fmt::format("{} ran on the GPU in this range. Zoom out to find this process's work.",
                     in_range[User::kOther] > 0 ? "Only other processes" : "Nothing");
}

std::string WhyWaitsAreVague(const Trace& trace) {
  if (const Missing* missing = trace.FindMissing(Data::kSwitches)) {
    return fmt::format("Threads have no states because {}. To see them, {}.", missing->why, missing->fix);
  }
  const Missing* missing = trace.FindMissing(Data::kWakeUps);
  if (missing == nullptr) return {};
  return fmt::format(
      "No wait has an unblocking thread, and each includes its time ready, because {}. To see them, {}.",
      missing->why, missing->fix);
}

}  // namespace stallscope::concurrency
