// What to try about a cause. Each piece fits that cause and can be done.
#include <fmt/format.h>

#include "analysis/causes/shared_engine.h"
#include "analysis/causes/thresholds.h"
#include "analysis/code/function_names.h"
#include "analysis/code/unknown_code.h"
#include "base/text.h"
#include "report/cause_text.h"
#include "report/hang_text.h"
#include "report/loss_text.h"
#include "report/page_text.h"
#include "report/place_text.h"
#include "report/platform_text.h"
#include "report/priority_text.h"
#include "report/rank_text.h"
#include "report/request_text.h"

namespace stallscope {
namespace {

// What was kept waiting.
std::string Held(const Cause& cause) {
  return fmt::format("the {}", cause.unit == Unit::kStall ? "thread" : NounOf(cause.unit));
}

std::string HowToRecord(const Trace& trace, std::initializer_list<Data> wanted) {
  std::vector<std::string> steps;
  for (const Data data : wanted) {
    const Missing* missing = trace.FindMissing(data);
    // One step may bring several kinds of data.
    if (missing != nullptr && (steps.empty() || !steps.back().ends_with(missing->fix + ".")))
      steps.push_back(fmt::format("For {}, {}.", missing->what, missing->fix));
  }
  return fmt::to_string(fmt::join(steps, " "));
}

std::string HowToRecordFor(const Trace& trace, const PathSegment& segment) {
  const Evidence evidence = segment.evidence;
  if (evidence == Evidence::kNotCovered || evidence == Evidence::kNoWaker)
    return HowToRecord(trace, {Data::kSwitches, Data::kWakeUps});
  if (evidence == Evidence::kUnnamedInterrupt) return HowToRecord(trace, {Data::kInterrupts});
  if (evidence == Evidence::kUntracedFlip)
    return HowToRecord(trace, {Data::kSwitches, Data::kWakeUps, Data::kInterrupts});
  if (evidence == Evidence::kUnknownFence || segment.state == PathState::kVsync)
    return HowToRecord(trace, {Data::kGpuJobs});
  return {};
}

std::string AdviseOnUnknown(const Trace& trace, const Cause& cause) {
  const PathSegment& longest = cause.longest;
  if (std::string steps = HowToRecordFor(trace, longest); !steps.empty()) return steps;
  if (longest.evidence == Evidence::kUntracedFlip)
    return "The flip woke no thread, so nothing leads from it to the program. Mark the program's frames, "
           "and choose that zone as the frames.";
  if (longest.evidence == Evidence::kLostEvents || longest.evidence == Evidence::kBrokenSwitches)
    return AdviceOnLoss(trace, longest.range);
  if (longest.state == PathState::kReady)
    return "Look for a deep idle state, or a hypervisor that was slow to wake the core.";
  if (longest.state != PathState::kUnknown)
    return "Record the driver's own GPU events next time, fences included.";
  if (!cause.blocked.where.empty()) return "Look at what that call waits for.";
  return "Record stacks at switches and wake-ups next time, to see what it waited for.";
}

// Where the trace does not say whether the thread ran or waited.
std::string AdviseOnZone(const Trace& trace, std::string_view zone) {
  if (IsAroundEveryTask(zone))
    return "That zone is around every task. To see what the tasks did, record the categories "
           "devtools.timeline and disabled-by-default-v8.cpu_profiler.";
  if (!code::CallsCudaOrHip(zone))
    return "Look at what that zone does, and shorten it. " + HowToRecord(trace, {Data::kSwitches});
  return ContainsIgnoringCase(zone, "memcpy")
             ? "A copy holds up its caller unless the host's memory is pinned. Pin it (`pin_memory=True` "
               "in PyTorch), or copy less."
             : "That time passed in the GPU's driver. Make such calls ahead of time or less often, as by "
               "keeping what was allocated or loaded.";
}

std::string AdviseOnDetail(const Trace& trace, const Cause& cause) {
  switch (cause.detail) {
    case CauseDetail::kNothingGrew:
      if (trace.FindMissing(Data::kSwitches) != nullptr) return HowToRecord(trace, {Data::kSwitches});
      return "The frames may have so little slack that ordinary work misses its turn. Shorten the largest "
             "part of a typical frame's path.";
    case CauseDetail::kSlowCap:
      return "Change the cap or the budget.";
    case CauseDetail::kLateTimer:
      return "Look for timer slack, a deep idle state or a hypervisor, or end the sleep a little early.";
    case CauseDetail::kRecording:
      return "Recording caused this, so the program needs no change. Record with a core to spare, or with "
             "fewer samples.";
    case CauseDetail::kShader:
      return "Compile it while the program loads or on another thread, and keep a shader or pipeline cache.";
    case CauseDetail::kSlowerCore:
      return cause.speeds.is_other_core
                 ? "Keep the thread on the fast cores."
                 : "Look at the CPU's governor or power plan, and at its temperature and power limits.";
    case CauseDetail::kPlatform:
      return AdviceOnFault(cause);
    case CauseDetail::kStolenTime:
      return "The program did not cause this. In a virtual machine, give it cores of its own; otherwise look "
             "for "
             "firmware or a driver that turns interrupts off.";
    case CauseDetail::kInZone:
      return AdviseOnZone(trace, trace.ZoneName(cause.longest.zone));
    case CauseDetail::kOffCore:
      return "Look for a blocking call there, or for other programs that kept the cores busy. " +
             HowToRecord(trace, {Data::kSwitches});
    default:
      return "Wait on a condition variable or an event instead, and shorten the work that it waits for.";
  }
}

std::string WhenToRelease(const Cause& cause) {
  if (!cause.waiter->through.empty()) return "before it waits";
  if (cause.longest.state != PathState::kRunning)
    return cause.kind == CauseKind::kSleep ? "before it sleeps" : "before it waits";
  return cause.function().empty() || cause.ran.is_guess ? "before that work"
                                                        : "before " + code::Quoted(cause.function());
}

// The frame waited for another thread, which may be another program's.
std::string AdviseOnWaiter(const Trace& trace, const Cause& cause) {
  const Waiter& waiter = *cause.waiter;
  const std::string name = NameIn(trace, cause, waiter.thread);
  const std::string culprit = NameIn(trace, cause, cause.thread);
  if (waiter.is_on_lock) {
    return fmt::format("Have {} release the lock {}, or let {} go on without it.",
                       NameIn(trace, cause, waiter.through.empty() ? cause.thread : waiter.through.front()),
                       WhenToRelease(cause), name);
  }
  if (waiter.where.object_kind == WaitNote::ObjectKind::kService)
    return fmt::format("Make that call on another thread than {}, or keep its answer from an earlier call.",
                       name);
  const ProcessId process = trace.ProcessOf(cause.thread, cause.longest.range.start);
  if (process == kNone<ProcessId> || process == trace.ProcessOf(waiter.thread, cause.longest.range.start))
    return {};
  if (cause.unit == Unit::kCommand) return {};  // Its children are not other programs.
  return fmt::format("The delay is in {}, another program. Mend it there, or do not let {} wait for it{}.",
                     culprit, name, cause.unit == Unit::kFrame ? " in a frame" : "");
}

std::string AdviseOnWork(const Trace& trace, const Cause& cause) {
  if (code::TellsTheTime(cause.ran.place.call) || code::TellsTheTime(cause.ran.place.helper))
    return "The time went to reading the clock, so this is a busy wait. Remove it, or wait for an event.";
  if (const ZoneId zone = cause.longest.zone;
      zone != kNone<ZoneId> &&
      std::ranges::count(trace.handovers.overheads, trace.zones.all[zone].name, &ProfilerOverhead::name) > 0)
    return "That is overhead of the profiler or the driver, and no work of the program's. Let the profiler "
           "warm up "
           "for more steps.";
  if (std::string advice = AdviseOnScript(trace, cause); !advice.empty()) return advice;
  std::string advice =
      "Make that work shorter, spread it over several frames, or move it to a thread that the frame does not "
      "wait for.";
  if (cause.unit != Unit::kFrame)
    advice =
        fmt::format("Make that work shorter, or move it to a thread that {} does not wait for.", Held(cause));
  if (cause.unit == Unit::kStall)
    advice = "If anything was waiting for that work, make it shorter or do it in pieces.";
  if (cause.other_threads > 1)
    advice =
        "These threads ran one after the other. Shorten that work, or the part of it that they do under one "
        "lock.";
  return trace.samples.empty() ? advice + " Record samples to see its functions." : advice;
}

std::string AdviseOnInversion(const Trace& trace, const Cause& cause) {
  const std::string holder = NameIn(trace, cause, cause.longest.walked);
  if (trace.threads[cause.longest.walked].in_kernel)
    return fmt::format("Put {} below the kernel's {}, or keep it off CPU {}.",
                       NameIn(trace, cause, cause.thread), holder, cause.longest.cpu);
  return fmt::format(
      "Use a lock with priority inheritance, raise {} while {} waits for it, or do not share the lock "
      "between "
      "them.",
      holder, NameIn(trace, cause, cause.waiter->thread));
}

std::string AdviseOnKind(const Trace& trace, const Cause& cause) {
  const std::string who = NameIn(trace, cause, cause.thread);
  switch (cause.kind) {
    case CauseKind::kCpu:
      return AdviseOnWork(trace, cause);
    case CauseKind::kSleep:
      if (cause.blocked.count >= threshold::kFewestPolls)
        return "So many short sleeps look like polling, for something that the trace does not show. Look at "
               "what that loop checks, and wait for an event instead.";
      return "Remove the sleep or the timeout, or wake the thread on an event.";
    case CauseKind::kIo:
      return fmt::format("Start {} earlier or on another thread, and let {} go on without its result.",
                         cause.unit == Unit::kRequest ? "that I/O" : "the request", Held(cause));
    case CauseKind::kContention:
      if (cause.taken_core != kNoCpu)
        return fmt::format("Lower the priority of {}, or keep it off the cores that the program uses.", who);
      return (cause.idle_core == kNoCpu
                  ? ""
                  : fmt::format("See whether an affinity mask kept them off CPU {}. ", cause.idle_core)) +
             AdviseOnRival(trace, cause.longest, NameIn(trace, cause, cause.longest.walked), who);
    case CauseKind::kInversion:
      return AdviseOnInversion(trace, cause);
    case CauseKind::kInterrupt:
      if (cause.activity.name.ends_with("(perf_swevent_hrtimer)"))
        return "That timer takes a profiler's samples, so record with fewer of them. A sample needs only "
               "microseconds, so if a single one took long, look for a hypervisor that took the core "
               "meanwhile.";
      return "Steer that interrupt to another core, or find out why its driver took so long.";
    case CauseKind::kGpu:
      if (SharerOfEngine(trace.gpu, cause) != kNone<ProcessId>)
        return "To tell the two apart, record again with hardware GPU scheduling turned off, or without that "
               "program.";
      if (trace.handovers.Of(static_cast<GpuJobId>(cause.longest.detail)).kind ==
          StreamJob::Kind::kCollective)
        return "Either the network was slow, or a rank whose file is not among these came late.";
      if (cause.unit == Unit::kStep)
        return "Look at the shapes of that step's inputs, and at the GPU's clock.";
      return fmt::format(
          "Find what made this {0} heavier with a GPU profiler, or spread it over several {0}s.",
          NounOf(cause.unit));
    case CauseKind::kGpuRival:
      if (cause.gpu_shares)
        return fmt::format("The app's code did not cause this. Try again while {} is at rest.",
                           cause.gpu_shares->rival_name);
      return fmt::format(
          "Have {} submit shorter jobs or use another engine, or raise the priority of the frame's GPU "
          "context.",
          who);
    case CauseKind::kDisplay:
      return "Look for a change of swap interval or display mode, or at the display driver.";
    case CauseKind::kStopped:
      return "The program did not cause this. Find out why it was stopped.";
    case CauseKind::kThrottled:
      if (static_cast<Limit>(cause.longest.detail) == Limit::kRealTime)
        return "Let the real-time threads on that core sleep now and then, or raise "
               "kernel.sched_rt_runtime_us.";
      return "Raise the group's quota (cpu.max, or the container's CPU limit), or run less in the group.";
    case CauseKind::kSpin:
      return fmt::format(
          "Shorten the work that it waits for, or let {} go on without it. A blocking wait would also leave "
          "the core to that work.",
          Held(cause));
    case CauseKind::kMemory:
      return fmt::format(
          fmt::runtime(cause.longest.state == PathState::kRunning
                           ? "Touch that memory {}, or use it again instead of mapping more."
                           : "Touch or lock that memory {}, or leave the machine more of it free."),
          cause.unit == Unit::kFrame ? "before the frames begin" : "ahead of time");
    default:
      return AdviseOnUnknown(trace, cause);
  }
}

// What would make the next answer sharper, or might make this one wrong.
std::string Remarks(const Trace& trace, const Cause& cause) {
  std::string text = RemarksOnHardware(cause);
  if (cause.busy_engine != kNone<GpuQueueId> && SharerOfEngine(trace.gpu, cause) == kNone<ProcessId>) {
    const GpuQueue& busy = trace.gpu.queues[cause.busy_engine];
    text += fmt::format(" {} was busy meanwhile, which may have slowed it.", busy.name);
    if (busy.inferred && busy.shared_engine.empty())
      text +=
          " The trace does not say whether the two share an engine. If they do, that work may be the cause.";
  }
  if (cause.kind == CauseKind::kDisplay && cause.longest.link_inferred)
    text += " No event records the flip's request or its fence, so that the picture was ready is inferred.";
  if (!cause.place().unnamed_module.empty())
    text += fmt::format(" With the debug symbols of {}, the function gets its name.",
                        cause.place().unnamed_module);
  if (cause.place().call == code::kUnknownCodeName || cause.place().inner == code::kUnknownCodeName) {
    text +=
        " That code lies in no module of the trace, so it was probably generated as the program ran. On "
        "Linux, a perf map can name it.";
  } else if (cause.place().in_interpreter) {
    text += " That was in a script. To name its functions, have the interpreter write a perf map.";
  }
  return text;
}

}  // namespace

std::string AdviceOn(const Trace& trace, const Cause& cause) {
  if (cause.stuck) return std::string(Trim(AdviceOnHang(trace, cause) + Remarks(trace, cause)));
  if (cause.awaited_rank != kNone<ShareId>) return AdviceOnLateRank(trace, cause);
  std::string advice;
  if (cause.detail != CauseDetail::kNone) {
    advice = AdviseOnDetail(trace, cause);
  } else if (cause.waiter && cause.kind != CauseKind::kInversion && cause.kind != CauseKind::kUnknown) {
    advice = AdviseOnWaiter(trace, cause);
  }
  if (advice.empty()) advice = AdviseOnKind(trace, cause);
  return std::string(Trim(AdviceForRequest(trace, cause, advice) + Remarks(trace, cause)));
}

}  // namespace stallscope
