// Tooltips in the lanes of threads and CPUs.
#include <fmt/core.h>

#include "analysis/waits/thread_roles.h"
#include "report/concurrency_text.h"
#include "report/priority_text.h"
#include "report/words.h"
#include "timeline/tooltip_rows.h"

namespace stallscope::timeline {
namespace {

std::string WhatItDid(const Blocking& blocking) {
  using enum WaitKind;
  // clang-format off
  switch (blocking.kind) {
    case kPreempted: return "was preempted";
    case kYield: return "gave up its core";
    case kThrottled: return "was held back by a limit";
    case kStopped: return "was stopped";
    case kSleep: return "slept";
    case kLock: return "waited for a lock";
    case kCondition: return "waited for another thread";
    // A handle may stand for anything, so it takes a waker to tell.
    case kThread: return blocking.cause.awaited_thread() ? "waited for another thread" : "was blocked";
    case kPeer: return "waited on a pipe or a socket";
    case kFile: return "waited for a file";
    case kDevice: return "waited for a device";
    case kPageFault: case kReclaim: return "waited for memory";
    case kWindowMessage: return "waited for a window message";
    case kGpu: return "waited for the GPU";
    case kDisplay: return "waited for the display";
    case kUnknown: break;
  }
  // clang-format on
  return "waited";
}

std::string WhatFollowed(const Trace& trace, const Run& run) {
  if (run.closing == nullptr) return {};
  if (run.closing->prev_state == LeaveState::kWaiting)
    return "waited: " + trace.scheduling.wait_reasons[run.closing->wait_reason].name;
  return run.closing->prev_state == LeaveState::kExited ? "exited" : "lost its core";
}

std::string TitleOfRun(const Trace& trace, const std::string& who, const Run& run) {
  return fmt::format("{} ran on CPU {}{}", who, run.cpu,
                     run.priority == kNoPriority ? "" : ", at " + DescribePriority(trace, run.priority));
}

TooltipRows RowsOfStack(const View& view, const char* title, const StackWalk& walk) {
  constexpr size_t kFramesShown = 8;
  const Trace& trace = view.trace();
  TooltipRows rows(view, title);
  rows.At("Time", walk.ts);
  StackId frame = walk.stack;
  for (size_t shown = 0; frame != kNone<StackId> && shown < kFramesShown; ++shown) {
    const auto& row = trace.stacks.frames()[frame];
    rows.Text(shown == 0 ? "In" : "",
              trace.DescribeAddress(trace.ProcessOf(walk.thread, walk.ts), row.address, walk.ts));
    frame = row.caller;
  }
  rows.Text("", frame == kNone<StackId> ? "" : "…");
  return rows;
}

TooltipRows RowsOfZone(const View& view, std::string title, const Zone& zone) {
  TooltipRows rows(view, std::move(title));
  rows.At("Start", zone.begin_missing ? kNoTime : zone.range.start)
      .Between("Length", zone.range.start, zone.range.end,
               zone.begin_missing || zone.end_missing ? " or more" : "");
  return rows;
}

}  // namespace

Tooltip TooltipOfThread(const View& view, const Lane& lane) {
  const Trace& trace = view.trace();
  const auto thread = static_cast<ThreadId>(lane.id);
  const ProcessId process = trace.threads[thread].process;
  return TooltipRows(view, lane.label)
      .Text("Process", process == kNone<ProcessId> ? "" : ProcessLabel(trace, process))
      .Text("Starts in", DescribeStart(trace, thread))
      .Text("", lane.TrackOf(Item::kRun).empty() ? "" : "It ran where it is green; the shade tells the CPU.")
      .Take();
}

Tooltip TooltipOfRun(const View& view, const Lane& lane, size_t number) {
  const Trace& trace = view.trace();
  const auto thread = static_cast<ThreadId>(lane.id);
  const Run run = trace.scheduling.RunOf(thread, number);
  const Wait wait = WaitBefore(trace, thread, number);
  return TooltipRows(view, TitleOfRun(trace, lane.label, run))
      .Extent(run.range)
      .Who("Woken by", CauseOf(trace, wait).waker, run.range.start)
      .Between(wait.preempted ? "Was preempted for" : "Waited for the core", wait.runnable, run.range.start)
      .Text("Then", WhatFollowed(trace, run))
      .Take();
}

Tooltip TooltipOfWait(const View& view, const Lane& lane, size_t number) {
  const Trace& trace = view.trace();
  const auto thread = static_cast<ThreadId>(lane.id);
  const TimeRange range = RangeOfWait(trace, thread, number);
  const Blocking blocking = BlockingReader(trace).Before(thread, number);
  const Wait& wait = blocking.wait;
  const bool was_woken = !wait.preempted && wait.runnable != kNoTime;
  TimeRange blocked{range.start, was_woken ? wait.runnable : range.end};
  blocked.start = std::min(blocked.start, blocked.end - 1);
  const std::string why =
      concurrency::WhyOf(trace, {.thread = thread, .range = blocked, .blocking = blocking});
  if (!IsSeen(trace, wait, blocked))
    return TooltipRows(view, lane.label + " is not seen running").Extent(range).Text("Why", why).Take();

  TooltipRows rows(
      view, fmt::format("{} {}{}", lane.label, WhatItDid(blocking), blocking.inferred ? " (inferred)" : ""));
  rows.Extent(range, wait.before && wait.after ? "" : " or more");
  if (blocking.note != nullptr) rows.Text("Waiting on", trace.strings[blocking.note->object]);
  const bool is_by_thread = blocking.cause.waker != kNone<ThreadId> && blocking.kind != WaitKind::kUnknown &&
                            blocking.cause.state == PathState::kUnknown;
  if (is_by_thread) {
    rows.Who("Woken by", blocking.cause.waker, blocked.end);
  } else {
    rows.Text("Why", why);
  }
  if (was_woken && wait.after) rows.Between("Waited for the core", wait.runnable, range.end);
  return rows.Take();
}

Tooltip TooltipOfCpuRun(const View& view, const Cpu& cpu, size_t number) {
  const Trace& trace = view.trace();
  const Run run = cpu.RunAt(number);
  if (run.broken || run.thread == kNone<ThreadId>)
    return TooltipRows(view, fmt::format("What CPU {} ran here is not recorded", cpu.index))
        .Extent(run.range)
        .Take();
  if (run.thread == ThreadId::kIdle)
    return TooltipRows(view, fmt::format("CPU {} was idle", cpu.index)).Extent(run.range).Take();
  const ProcessId process = trace.ProcessOf(run.thread, run.range.start);
  return TooltipRows(view, TitleOfRun(trace, ThreadLabel(trace, run.thread, run.range.start), run))
      .Extent(run.range)
      .Text("Process", process == kNone<ProcessId> ? "" : ProcessLabel(trace, process))
      .Take();
}

Tooltip TooltipOfInterrupt(const View& view, Item item, uint32_t id) {
  const Cpu& cpu = view.trace().scheduling.cpus[id >> 16];
  const char* kind = item == Item::kHardwareInterrupt ? "Hardware interrupt" : "Deferred interrupt work";
  return TooltipRows(view, fmt::format("{} on CPU {}", kind, cpu.index))
      .Text("Source", cpu.interrupt_sources[id & UINT16_MAX].name)
      .Take();
}

Tooltip TooltipOfStack(const View& view, const StackWalk& walk) {
  return RowsOfStack(view, "Call stack", walk).Take();
}

Tooltip TooltipOfSample(const View& view, const Sample& sample) {
  const Trace& trace = view.trace();
  TooltipRows rows = RowsOfStack(view, "CPU sample", {sample.ts, sample.thread, sample.stack});
  if (sample.stack == kNone<StackId>)
    rows.Text("In",
              trace.DescribeAddress(trace.ProcessOf(sample.thread, sample.ts), sample.address, sample.ts));
  return rows.Take();
}

Tooltip TooltipOfMark(const View& view, const Mark& mark) {
  return TooltipRows(view, mark.name == StringId::kEmpty ? "Mark" : view.trace().strings[mark.name])
      .At("Time", mark.ts)
      .Who("Thread", mark.thread, mark.ts)
      .Take();
}

Tooltip TooltipOfZone(const View& view, const Lane& lane, ZoneId id) {
  const Zone& zone = view.trace().zones.all[id];
  TooltipRows rows = RowsOfZone(view, std::string(view.trace().ZoneName(id)), zone);
  const Track& runs = lane.TrackOf(Item::kRun);
  if (!runs.empty() && runs.RangeOf(0).start <= zone.range.start && !zone.spans_loss &&
      runs.BusyWithin(zone.range) < zone.range.length())
    rows.Between("Stalled for", runs.BusyWithin(zone.range), zone.range.length());
  return rows.Text("Thread", lane.label)
      .Text("Note", zone.spans_loss ? "events were lost inside it" : "")
      .Take();
}

Tooltip TooltipOfAsyncZone(const View& view, const Zone& zone) {
  return RowsOfZone(view, zone.name == StringId::kEmpty ? "Async zone" : view.trace().strings[zone.name],
                    zone)
      .Who("Logged by", zone.thread, zone.range.start)
      .Text("Note", "an async zone: its thread may do other work meanwhile")
      .Take();
}

}  // namespace stallscope::timeline
