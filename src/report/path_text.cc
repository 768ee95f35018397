#include "report/path_text.h"

#include <fmt/core.h>

#include "analysis/path/command.h"
#include "analysis/spans/frame_name.h"
#include "analysis/waits/waits.h"
#include "base/text.h"
#include "model/handovers.h"
#include "report/missing_frames.h"
#include "report/rank_text.h"
#include "report/request_text.h"
#include "report/words.h"

namespace stallscope {
namespace {

std::string Core(const PathSegment& segment) {
  return fmt::format("CPU {}{}", segment.cpu, segment.core_inferred ? " (inferred)" : "");
}

const std::string& InterruptName(const Trace& trace, const PathSegment& segment) {
  return trace.scheduling.cpus[segment.cpu].interrupt_sources[segment.detail].name;
}

std::string ObjectOf(const Trace& trace, const PathSegment& segment, const char* if_unnoted) {
  const size_t number = trace.scheduling.RunsThrough(segment.walked, segment.range.start);
  const WaitNote* note = FindWaitNote(trace, WaitBefore(trace, segment.walked, number));
  return note == nullptr || note->object == StringId::kEmpty ? if_unnoted : trace.strings[note->object];
}

std::string DescribeContention(const Trace& trace, const PathSegment& segment) {
  const Time at = segment.range.start;
  const std::string holder = trace.ThreadName(segment.thread, at);
  std::string text = fmt::format("{} ({}) {} {}, which {} ({}) held", trace.ThreadName(segment.walked, at),
                                 DescribePriority(trace, segment.walked_priority),
                                 segment.evidence == Evidence::kPreempted ? "was preempted, and waited for"
                                                                          : "could have run, but waited for",
                                 Core(segment), holder, DescribePriority(trace, segment.priority));
  if (segment.zone != kNone<ZoneId> && trace.zones.all[segment.zone].name != StringId::kEmpty) {
    text += " to run " + trace.strings[trace.zones.all[segment.zone].name];
  }
  if (const ThreadId waker = WakerOfHolder(trace, segment); waker != kNone<ThreadId>)
    text += fmt::format("; {} had woken {}", trace.ThreadName(waker, at), holder);
  if (const auto idle = FindIdleCpu(trace, segment.range, segment.cpu))
    text += fmt::format("; CPU {} was idle meanwhile", *idle);
  if (segment.inverted_waiter != kNone<ThreadId>) {
    text += fmt::format("; priority inversion: {} outranks both and was waiting",
                        trace.ThreadName(segment.inverted_waiter, at));
  }
  return text;
}

std::string DescribeDiskRequest(const Trace& trace, const DiskRequest& request) {
  std::string text = fmt::format("waited for a {}", NameOf(request.kind));
  if (request.bytes > 0) text += fmt::format(" of {} bytes", FormatCount(request.bytes));
  text += " on " + trace.strings[request.disk];
  return request.file == StringId::kEmpty ? text : fmt::format("{} ({})", text, trace.strings[request.file]);
}

std::string DescribeStreamSegment(const Trace& trace, const PathSegment& segment, const GpuJob& job) {
  constexpr Duration kLongestLatency = 100 * kMicrosecond;
  const std::string& stream = trace.gpu.queues[job.queue].name;
  const std::string_view name = ShortKernelName(trace.strings[job.label]);
  if (segment.evidence == Evidence::kLaunch)
    return fmt::format(
        "launch latency: {} was free, but {} had not started{}", stream, name,
        segment.range.length() > kLongestLatency
            ? "; it may have awaited other work on the device, or an event that the trace lacks"
            : "");
  std::string rank;
  if (const ShareId id = trace.handovers.Of(trace.gpu.jobs.IdOf(job)).share; id != kNone<ShareId>) {
    if (const CollectiveShare& share = trace.handovers.shares[id]; share.waited > 0)
      rank = fmt::format(", to which {} came last, {} later", NameOfLatecomer(trace, share),
                         FormatDuration(share.waited));
  }
  if (segment.state == PathState::kGpuQueue)
    return fmt::format("queued on {} behind {}{}", stream, name, rank);
  return fmt::format("waited for {} on {}{}{}", name, stream, rank,
                     segment.link_inferred ? " (that this job was the one awaited is inferred)" : "");
}

std::string DescribeGpuSegment(const Trace& trace, const PathSegment& segment) {
  const GpuJob& job = trace.gpu.jobs[static_cast<GpuJobId>(segment.detail)];
  if (trace.handovers.IsOnStream(trace.gpu.jobs.IdOf(job))) return DescribeStreamSegment(trace, segment, job);
  const std::string queue = job.queue == kNone<GpuQueueId> ? "the GPU" : trace.gpu.queues[job.queue].name;
  const std::string submitter = trace.ThreadName(job.thread, segment.range.start);
  if (segment.evidence == Evidence::kLaunch)
    return fmt::format("launch latency: {} was free, but the job of {} had not started{}", queue, submitter,
                       segment.range.start < job.queued
                           ? "; it may also have awaited a fence that the trace does not tie to it"
                           : "");
  if (segment.state == PathState::kGpuQueue)
    return fmt::format("queued on {} behind a job of {}", queue, submitter);
  if (job.started == kNoTime)
    return fmt::format("waited for a job of {} on {}, queued or running", submitter, queue);
  return fmt::format("waited for a job of {} on {}{}", submitter, queue,
                     segment.link_inferred ? " (that this job was the one awaited is inferred)"
                                           : (job.inferred ? " (its start is inferred)" : ""));
}

std::string DescribeEvidence(const Trace& trace, const PathSegment& segment) {
  switch (segment.evidence) {
    case Evidence::kInterrupt:
      if (segment.state == PathState::kSleep) return "slept until woken by " + InterruptName(trace, segment);
      if (segment.state == PathState::kIo) return "waited for a device: " + InterruptName(trace, segment);
      return fmt::format("woken by {}, which tells nothing of what it awaited",
                         InterruptName(trace, segment));
    case Evidence::kWaitReason:
      return "asked to sleep";
    case Evidence::kDiskRequest:
      return DescribeDiskRequest(trace, trace.disk_requests[static_cast<DiskRequestId>(segment.detail)]);
    case Evidence::kGpuJob:
    case Evidence::kLaunch:
    case Evidence::kGpuJobAhead:
    case Evidence::kOwnJobAhead:
      return DescribeGpuSegment(trace, segment);
    case Evidence::kDisplay:
      return fmt::format("waited for a vsync of display {}",
                         trace.gpu.displays[static_cast<DisplayId>(segment.detail)].number);
    case Evidence::kFlip:
      return fmt::format(
          "the picture was ready, and waited for a vsync of display {}{}",
          trace.gpu.displays[trace.gpu.flips[static_cast<FlipId>(segment.detail)].display].number,
          segment.link_inferred ? " (inferred from where the thread blocked)" : "");
    case Evidence::kHandOver:
      return "the picture was done, but not yet handed to the display or the compositor";
    case Evidence::kUntracedFlip:
      return "the trace does not tell how the picture got to the screen";
    case Evidence::kOtherThread:
      return "waited for another thread";
    case Evidence::kKernelWorker:
      return fmt::format("waited {}, which the kernel's {} served",
                         IsForMemory(segment.wait_kind) ? "for memory" : "in a file call",
                         trace.ThreadName(static_cast<ThreadId>(segment.detail), segment.range.end));
    case Evidence::kBlockingCall:
      return IsForMemory(segment.wait_kind) ? "waited for memory" : "waited in a file call";
    case Evidence::kPeer:
    case Evidence::kPutAside:
      return DescribeWaitOfRequest(trace, segment);
    case Evidence::kCutShort:
      return "waited until it was woken to be stopped";
    case Evidence::kUnnamedInterrupt:
      return "woken from an interrupt or timer that the trace does not name";
    case Evidence::kUnknownFence:
      return "waited for a fence that belongs to no job in the trace";
    case Evidence::kLostEvents:
      return "events were lost here";
    case Evidence::kBrokenSwitches:
      return "a context switch is missing here";
    case Evidence::kNotCovered:
      return trace.FindMissing(Data::kSwitches) != nullptr ? "the trace has no context switches"
                                                           : "the trace's context switches do not cover this";
    case Evidence::kStillWaiting:
      return "still waiting when the trace ends";
    default:
      return "woke with no recorded waker";
  }
}

}  // namespace

ThreadId WakerOfHolder(const Trace& trace, const PathSegment& contention) {
  const ThreadId waker = WhoReadied(trace, contention.thread, contention.range.start);
  const bool is_of_program =
      waker != kNone<ThreadId> && trace.threads[waker].process == trace.threads[contention.walked].process;
  return is_of_program ? waker : kNone<ThreadId>;
}

std::string DescribeSegment(const Trace& trace, const PathSegment& segment) {
  if (segment.state == PathState::kRunning && segment.cpu == kNoCpu)
    return "is taken to have run: it was in no known wait, and no context switches cover this";
  if (segment.state == PathState::kRunning) return "ran on " + Core(segment);
  if (segment.state == PathState::kContention) return DescribeContention(trace, segment);
  if (segment.evidence == Evidence::kStopped) {
    constexpr const char* kStoppers[] = {"a signal", "a debugger", "the freezer",
                                         "a thread that suspended it"};
    return "was stopped by " + ObjectOf(trace, segment, kStoppers[segment.detail]);
  }
  if (segment.evidence == Evidence::kThrottled && static_cast<Limit>(segment.detail) == Limit::kRealTime)
    return "was held back by the kernel's limit on real-time threads";
  if (segment.evidence == Evidence::kThrottled)
    return "was held back by the CPU quota of " + ObjectOf(trace, segment, "its cgroup");
  if (segment.state == PathState::kReady)
    return fmt::format("could have run, and waited for {} to come out of idle", Core(segment));
  if (segment.state == PathState::kInterrupt)
    return fmt::format("interrupted on {} by {}", Core(segment), InterruptName(trace, segment));
  std::string text = DescribeEvidence(trace, segment);
  if (!segment.wait_reason ||
      (segment.state != PathState::kUnknown && segment.evidence != Evidence::kWaitReason))
    return text;
  return fmt::format("{}; wait reason: {}", text, trace.scheduling.wait_reasons[*segment.wait_reason].name);
}

std::string DescribeLink(const Trace& trace, const PathLink& link) {
  const std::string from = trace.ThreadName(link.from, link.ts);
  const std::string to = trace.ThreadName(link.to, link.ts);
  switch (link.kind) {
    case PathLink::Kind::kReadied:
      return fmt::format("{} woke {}", from, to);
    case PathLink::Kind::kCreated:
      return fmt::format("{} created {}", from, to);
    case PathLink::Kind::kRequested:
      return fmt::format("{} made the request that {} waited for", from, to);
    default:
      break;
  }
  const Wait wait = WaitBefore(trace, link.to, trace.scheduling.RunsThrough(link.to, link.ts - 1));
  const bool was_woken = !wait.preempted && wait.wake && CauseOf(trace, wait).waker == link.from;
  return was_woken ? fmt::format("{} woke {}, and then left it the core", from, to)
                   : fmt::format("{} got the core from {}", to, from);
}

Status CheckFrameNumber(const Trace& trace, const Frames& frames, size_t number) {
  if (frames.all.empty()) return Error{"there are no frames. " + AdviseOnMissingFrames(trace, frames)};
  if (number < frames.all.size()) return Done{};
  return Error{fmt::format("the last frame is {}, counting from 0", frames.all.size() - 1)};
}

std::string DescribeTarget(const Trace& trace, const PathTarget& target, const Frames* frames) {
  if (target.command != kNone<ProcessId>) return NameOfCommand(trace, target.command);
  std::string thread = trace.ThreadName(target.thread, target.range.end);
  if (target.frame) {
    const std::string name =
        frames == nullptr ? fmt::format("{} {}", target.legs.empty() ? "Frame" : "Request", *target.frame)
                          : Capitalised(FrameName(trace, *frames, *target.frame));
    return target.thread == kNone<ThreadId> ? name : name + " of " + thread;
  }
  if (target.zone == kNone<ZoneId> && target.job != kNone<GpuJobId>) return "a GPU job of " + thread;
  if (target.zone == kNone<ZoneId> && target.flip != kNone<FlipId>) return "a flip of " + thread;
  if (target.zone == kNone<ZoneId>) return thread;
  return fmt::format("{} on {}", trace.ZoneName(target.zone), thread);
}

}  // namespace stallscope
