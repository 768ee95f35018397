// A cause in a sentence, and what to try.
#include <fmt/format.h>

#include "analysis/basics/names.h"
#include "analysis/basics/statistics.h"
#include "analysis/causes/cause_code.h"
#include "analysis/causes/growth.h"
#include "analysis/code/function_names.h"
#include "analysis/waits/waits.h"
#include "base/text.h"
#include "report/path_text.h"
#include "report/place_text.h"

namespace stallscope {
namespace {

class Writer {
 public:
  Writer(const StreamStudy& study, const Growth& growth, const code::CauseCode& code)
      : study_(study),
        trace_(study.trace),
        growth_(growth),
        code_(code),
        longest_(growth.segments.front()),
        at_(longest_.range.start),
        time_(FormatDuration(growth.time)),
        cause_{growth.kind, growth.thread, growth.excess, study.activities.SubjectOf(growth.activity)} {
    const bool goes_by_zone = growth.activity.kind == Activity::Kind::kCpu || growth.activity.is_passive();
    if (goes_by_zone) cause_.subject = trace_.ZoneName(longest_.zone);
  }

  Cause Write() {
    using enum CauseKind;
    if (growth_.kind == kCpu) WriteCpu();
    if (growth_.kind == kSleep || growth_.kind == kIo) WriteWait();
    if (growth_.kind == kContention) WriteContention();
    if (growth_.kind == kInversion) WriteInversion();
    if (growth_.kind == kInterrupt) WriteInterrupt();
    if (growth_.kind == kGpu || growth_.kind == kGpuRival) WriteGpu();
    if (growth_.kind == kDisplay) WriteDisplay();
    if (growth_.activity.is_rounding()) WriteCap();
    if (growth_.kind == kUnknown) WriteUnknown();
    if (growth_.kind == kStopped || growth_.kind == kThrottled) WriteHeld();
    if (growth_.shared > growth_.excess / 10)
      cause_.text += fmt::format("; sharing its core with other programs meanwhile cost {} more",
                                 FormatDuration(growth_.shared));
    AddCode();
    for (const PathSegment& segment : growth_.segments) cause_.stretches.push_back(segment.range);
    std::ranges::sort(cause_.stretches, {}, &TimeRange::start);
    return std::move(cause_);
  }

 private:
  // With its process, unless that is the frame's or has the same name.
  std::string Name(ThreadId thread) const {
    std::string name = trace_.ThreadName(thread, at_);
    // A thread that nobody named has the name of its creator.
    if (const auto& waiter = code_.waiter;
        waiter && trace_.ThreadName(waiter->thread, at_) == trace_.ThreadName(growth_.thread, at_))
      return fmt::format("{} ({})", name, trace_.TidOf(thread));
    const ProcessId process = trace_.ProcessOf(thread, at_);
    if (process == kNone<ProcessId> || process == study_.stream.process ||
        name.starts_with(trace_.ProcessName(process)))
      return name;
    return fmt::format("{} of {}", name, trace_.ProcessName(process));
  }

  std::string NameWithOthers() const {
    const size_t others = growth_.other_threads;
    return others == 0 ? Name(growth_.thread)
                       : fmt::format("{} and {} other thread{}", Name(growth_.thread), others,
                                     others == 1 ? "" : "s");
  }

  std::string InZone() const {
    return longest_.zone == kNone<ZoneId> ? "" : fmt::format(" in {}", trace_.ZoneName(longest_.zone));
  }

  // After a function, which has taken the word "in". That it was during the frame goes without saying.
  std::string DuringZone() const {
    const bool is_frame = longest_.zone != kNone<ZoneId> && study_.FrameAt(0).zone != kNone<ZoneId> &&
                          trace_.ZoneName(longest_.zone) == trace_.ZoneName(study_.FrameAt(0).zone);
    return longest_.zone == kNone<ZoneId> || is_frame ||
                   trace_.ZoneName(longest_.zone) == code_.place().function
               ? ""
               : fmt::format(", during {}", trace_.ZoneName(longest_.zone));
  }

  std::string Comparison(Duration time, Duration usual) const {
    if (growth_.is_habitual) return ", and no frame is on time to compare it with";
    return usual < time / 50 ? "" : fmt::format(", where {} is usual", FormatDuration(usual));
  }
  std::string Comparison() const { return Comparison(growth_.time, growth_.baseline); }

  // "120.0 ms in `usleep`, called from `load`".
  std::string TimeBlocked() const {
    return fmt::format("{}{}{}{}{}", FormatDuration(code_.blocked_time),
                       code_.waits > 1 ? fmt::format(" ({} waits)", FormatCount(code_.waits)) : "",
                       code::InPlace(code_.blocked), DuringZone(),
                       Comparison(code_.blocked_time, code_.blocked_usually));
  }

  std::string DescribeRunning() const {
    const code::GrownCode& ran = code_.ran;
    if (ran.place.empty())
      return fmt::format("{} ran for {}{}{}", NameWithOthers(), time_, InZone(), Comparison());
    if (ran.is_guess)
      return fmt::format("{} ran for {}{}{}; {} samples suggest that it was{}", NameWithOthers(), time_,
                         InZone(), Comparison(), ran.samples, code::InPlace(ran.place));
    std::string text = fmt::format("{} ran {}{}{}{}", NameWithOthers(), FormatDuration(ran.time),
                                   code::InPlace(ran.place), DuringZone(), Comparison(ran.time, ran.usual));
    if (ran.in_page_faults) text += "; most of that went to page faults";
    std::vector<std::string> parts;
    parts.reserve(ran.parts.size());
    for (const code::GrownCode::Part& part : ran.parts)
      parts.push_back(fmt::format("{} by {}", code::Quoted(part.name), FormatDuration(part.growth)));
    return parts.empty() ? text
                         : fmt::format("{}; within that, what grew is {}", text, fmt::join(parts, " and "));
  }

  void WriteCpu() {
    cause_.text = DescribeRunning();
    cause_.advice = growth_.other_threads > 1 ? "These threads ran one after the other. Shorten that work, "
                                                "or the part of it that they do under one lock."
                                              : "Make that work shorter, spread it over several frames, or "
                                                "move it to a thread that the frame does not wait for.";
    if (code::TellsTheTime(code_.ran.place.call) || code::TellsTheTime(code_.ran.place.helper))
      cause_.advice =
          "The time went to reading the clock, so this is a busy wait. Remove it, or wait for an event.";
    if (code_.ran.in_page_faults)
      cause_.advice = "Touch that memory before the frames begin, or use it again instead of mapping more.";
    if (trace_.samples.empty()) cause_.advice += " Record samples to see its functions.";
  }

  void WriteWait() {
    const Caps& caps = study_.activities.caps();
    if (growth_.kind == CauseKind::kSleep && caps.PeriodOf(longest_) == 0 &&
        caps.MissedDeadlineOf(longest_)) {
      cause_.text = fmt::format("{} slept {} past the deadline of its frame limiter{}", Name(growth_.thread),
                                time_, InZone());
      cause_.advice =
          "Look for timer slack, a deep idle state or a hypervisor, or end the sleep a little early.";
      return;
    }
    const bool is_sleep = growth_.kind == CauseKind::kSleep;
    if (!code_.blocked.empty()) {
      cause_.text =
          fmt::format("{} {} {}", Name(growth_.thread), is_sleep ? "slept" : "waited", TimeBlocked());
    } else {
      cause_.text =
          is_sleep ? fmt::format("{} slept for {}{}{}", NameWithOthers(), time_, InZone(), Comparison())
                   : fmt::format("{} spent {} on I/O{}{}", NameWithOthers(), time_, InZone(), Comparison());
    }
    if (!is_sleep && code_.blocked.object.empty())
      cause_.text += "; in its longest wait it " + DescribeSegment(trace_, longest_);
    cause_.advice = is_sleep ? "Remove the sleep or the timeout, or wake the thread on an event."
                             : "Start the request earlier, or let the frame go on without its result.";
  }

  void WriteHeld() {
    const std::string& object = code_.blocked.object;
    if (growth_.kind == CauseKind::kStopped) {
      cause_.text = fmt::format("{} was stopped for {} by {}", Name(growth_.thread), time_,
                                object.empty() ? "a signal" : object);
      cause_.advice = "The program did not cause this. Find out why the signal was sent.";
      return;
    }
    cause_.text = fmt::format("{} was held back for {} by the CPU quota of {}{}", NameWithOthers(), time_,
                              object.empty() ? "its cgroup" : "the cgroup " + object, Comparison());
    cause_.advice =
        "Raise the group's quota (cpu.max, or the container's CPU limit), or run less in the group.";
  }

  void AddWaiter(const code::CauseCode::Waiter& waiter) {
    const std::string where = code::InPlace(waiter.where);
    if (growth_.kind == CauseKind::kInversion) return;
    cause_.text += fmt::format(". {} waited for it{}", Name(waiter.thread), where);
    const std::string& woke_from = waiter.waker.function;
    if (!woke_from.empty() && waiter.waker.unnamed_module.empty() && woke_from != code_.place().function &&
        woke_from != code_.place().caller)
      cause_.text += ", and was woken from " + code::Quoted(woke_from);
    if (Mentions(waiter.where.place.call, {"mutex", "_lock", "rwlock", "criticalsection", "srwlock"}))
      cause_.advice =
          fmt::format("{} held a lock that {} needs. Release it before this, or do not take it in the frame.",
                      Name(growth_.thread), Name(waiter.thread));
  }

  void AddCode() {
    const code::Place& place = code_.place();
    std::tie(cause_.function, cause_.caller, cause_.call, cause_.object) =
        std::tie(place.function, place.caller, place.call, code_.blocked.object);
    if (const auto& waiter = code_.waiter) {
      AddWaiter(*waiter);
      if (code_.blocked.place.call.empty() && !waiter->where.place.call.empty())
        cause_.call = waiter->where.place.call;
      if (cause_.object.empty()) cause_.object = waiter->where.object;
    }
    if (!place.unnamed_module.empty())
      cause_.advice +=
          fmt::format(" With the debug symbols of {}, the function gets its name.", place.unnamed_module);
    if (place.in_interpreter)
      cause_.advice += " That was in a script. To name its functions, have the interpreter write a perf map.";
    const bool is_inferred = !code_.ran.place.empty() || code_.is_sampled || longest_.core_inferred ||
                             longest_.link_inferred || growth_.is_habitual || growth_.taken_core != kNoCpu ||
                             (longest_.state == PathState::kRunning && longest_.cpu == kNoCpu);
    cause_.confidence = is_inferred ? Confidence::kInferred : Confidence::kRecorded;
    if (code_.ran.is_guess || growth_.kind == CauseKind::kUnknown) cause_.confidence = Confidence::kGuess;
  }

  void WriteContention() {
    const std::string delayed = Name(longest_.walked);
    cause_.subject = Name(growth_.thread);
    if (growth_.taken_core != kNoCpu) {
      cause_.text = fmt::format(
          "{} held CPU {}, so {} was runnable for {} behind the program's other threads on CPU {}{}",
          cause_.subject, growth_.taken_core, delayed, time_, longest_.cpu, Comparison());
      cause_.advice = fmt::format("Lower the priority of {}, or keep it off the cores that the program uses.",
                                  cause_.subject);
      return;
    }
    cause_.text = fmt::format("{} was runnable for {} behind {} on CPU {}{}", delayed, time_,
                              NameWithOthers(), longest_.cpu, Comparison());
    const std::string own = DescribePriority(trace_, longest_.walked_priority);
    const std::string holders = DescribePriority(trace_, longest_.priority);
    cause_.advice =
        longest_.walked_priority != kNoPriority && longest_.walked_priority > longest_.priority
            ? fmt::format(
                  "Keep them on separate cores. {} ({}) is above {} ({}) already, so look for real-time "
                  "throttling, a CPU quota or a scheduler that shares cores out.",
                  delayed, own, cause_.subject, holders)
            : fmt::format("Put {} ({}) above {} ({}), or keep them on separate cores.", delayed, own,
                          cause_.subject, holders);
    if (const std::optional<CpuIndex> idle = FindIdleCpu(trace_, longest_.range, longest_.cpu))
      cause_.advice += fmt::format(" CPU {} was idle meanwhile.", *idle);
  }

  void WriteInversion() {
    const auto inverted = std::ranges::find_if(growth_.segments, [](const PathSegment& segment) {
      return segment.inverted_waiter != kNone<ThreadId>;
    });
    if (inverted == growth_.segments.end()) return WriteContention();
    const ThreadId waiter = inverted->inverted_waiter;
    const Wait wait =
        WaitBefore(trace_, waiter, trace_.scheduling.RunsThrough(waiter, inverted->range.end - 1));
    const bool is_timed = wait.since != kNoTime && wait.runnable != kNoTime;
    cause_.subject = Name(growth_.thread);
    cause_.text = fmt::format(
        "{} waited {}for {}{}, which was runnable for {} behind {} on CPU {} (priority inversion)",
        Name(waiter), is_timed ? FormatDuration(wait.runnable - wait.since) + " " : "",
        Name(inverted->walked),
        code_.waiter && code_.waiter->thread == waiter
            ? " (blocked" + code::InPlace(code_.waiter->where) + ")"
            : "",
        time_, NameWithOthers(), inverted->cpu);
    cause_.advice = trace_.threads[inverted->walked].in_kernel
                        ? fmt::format("Put {} below the kernel's {}, or keep it off CPU {}.", cause_.subject,
                                      Name(inverted->walked), inverted->cpu)
                        : fmt::format(
                              "Use a lock with priority inheritance, raise {} while {} waits for it, or do "
                              "not share the lock between them.",
                              Name(inverted->walked), Name(waiter));
  }

  void WriteInterrupt() {
    cause_.text = fmt::format("{} lost {} on CPU {} to {}{}", NameWithOthers(), time_, longest_.cpu,
                              cause_.subject, Comparison());
    cause_.advice = "Steer that interrupt to another core, or find out why its driver took so long.";
  }

  // Engines share memory and clocks, but the trace cannot show that one slowed another.
  std::string BusyEngine(const GpuJob& job) const {
    const auto ended = [&](GpuJobId other) { return trace_.gpu.jobs[other].ended; };
    for (const GpuQueue& queue : trace_.gpu.queues) {
      if (job.queue == kNone<GpuQueueId> || &queue == &trace_.gpu.queues[job.queue] ||
          queue.adapter != trace_.gpu.queues[job.queue].adapter)
        continue;
      Duration busy = 0;
      for (auto id = std::ranges::upper_bound(queue.jobs, at_, {}, ended);
           id != queue.jobs.end() && trace_.gpu.jobs[*id].started < longest_.range.end; ++id)
        busy += TimeRange{trace_.gpu.jobs[*id].started, ended(*id)}.ClippedTo(longest_.range).length();
      if (busy > longest_.range.length() / 2)
        return fmt::format(" {} was busy meanwhile, which may have slowed it.", queue.name);
    }
    return {};
  }

  void WriteGpu() {
    const GpuJob& job = trace_.gpu.jobs[static_cast<GpuJobId>(longest_.detail)];
    const std::string queue = job.queue == kNone<GpuQueueId> ? "the GPU" : trace_.gpu.queues[job.queue].name;
    const std::string label =
        job.label == StringId::kEmpty ? "" : fmt::format(" ({})", trace_.strings[job.label]);
    cause_.subject = queue + label;
    if (growth_.kind == CauseKind::kGpu) {
      cause_.text = fmt::format("GPU work of {}{} took {} on {}{}", NameWithOthers(), label, time_, queue,
                                Comparison());
      cause_.advice =
          "Find what made this frame heavier with a GPU profiler, or spread it over several frames." +
          BusyEngine(job);
      return;
    }
    cause_.text =
        fmt::format("The frame's GPU work waited {} on {} behind {} of {}{}{}", time_, queue,
                    job.work == GpuWork::kPaging ? "paging" : "work", NameWithOthers(), label, Comparison());
    cause_.advice = fmt::format(
        "Have {} submit shorter jobs or use another engine, or raise the priority of the frame's GPU "
        "context.",
        Name(growth_.thread));
  }

  void WriteDisplay() {
    cause_.text = longest_.evidence == Evidence::kFlip
                      ? fmt::format("The picture was ready, but {} let {} of whole refreshes pass{}",
                                    cause_.subject, time_, Comparison())
                      : fmt::format("{} waited through {} of whole refreshes of {}{}", Name(longest_.walked),
                                    time_, cause_.subject, Comparison());
    cause_.advice = "Look for a change of swap interval or display mode, or at the display driver.";
    if (longest_.link_inferred)
      cause_.advice +=
          " No event records the flip's request or its fence, so that the picture was ready is inferred.";
  }

  void WriteCap() {
    cause_.text = fmt::format("The frame's work fits the budget, but then {} went to {}", time_,
                              study_.activities.Describe(growth_.activity));
    cause_.advice = "The cap is slower than the budget. Change one of them.";
  }

  std::string WhatToRecord() const {
    std::vector<Data> wanted;
    if (longest_.evidence == Evidence::kNotCovered || longest_.evidence == Evidence::kNoWaker)
      wanted = {Data::kSwitches, Data::kWakeUps};
    if (longest_.evidence == Evidence::kUnnamedInterrupt) wanted = {Data::kInterrupts};
    if (longest_.evidence == Evidence::kUntracedFlip)
      wanted = {Data::kSwitches, Data::kWakeUps, Data::kInterrupts};
    if (longest_.evidence == Evidence::kUnknownFence || longest_.state == PathState::kVsync)
      wanted = {Data::kGpuJobs};
    std::vector<std::string> steps;
    for (const Data data : wanted) {
      if (const Missing* missing = trace_.FindMissing(data))
        steps.push_back(fmt::format("For {}, {}.", missing->what, missing->fix));
    }
    if (!steps.empty()) return fmt::format("{}", fmt::join(steps, " "));
    if (longest_.evidence == Evidence::kUntracedFlip)
      return "The flip woke no thread, so nothing leads from it to the program. Mark the program's frames, "
             "and name that zone with --frames.";
    if (longest_.evidence == Evidence::kLostEvents || longest_.evidence == Evidence::kBrokenSwitches)
      return "Record with larger buffers.";
    if (longest_.state == PathState::kReady)
      return "Look for a CPU quota, real-time throttling, a deep idle state or a hypervisor. Record idle "
             "states and frequency next time.";
    if (longest_.state != PathState::kUnknown)
      return "Record the driver's own GPU events next time, fences included.";
    if (!code_.blocked.empty()) return "Look at what that call waits for.";
    return "Record stacks at switches and wake-ups next time, to see what it waited for.";
  }

  void WriteUnknown() {
    const std::string who = longest_.walked == kNone<ThreadId> ? "the frame" : Name(longest_.walked);
    cause_.text = code_.blocked.empty()
                      ? fmt::format("The trace cannot explain {} of {}{}{}: {}", time_, who, InZone(),
                                    Comparison(), DescribeSegment(trace_, longest_))
                      : fmt::format("{} waited {}. The trace cannot tell for what: {}", who, TimeBlocked(),
                                    DescribeSegment(trace_, longest_));
    cause_.advice = WhatToRecord();
  }

  const StreamStudy& study_;
  const Trace& trace_;
  const Growth& growth_;
  const code::CauseCode& code_;
  const PathSegment& longest_;
  Time at_;
  std::string time_;
  Cause cause_;
};

}  // namespace

std::string_view NameOf(CauseKind kind) {
  constexpr std::string_view kNames[] = {"cpu",       "sleep",     "io",        "contention",
                                         "inversion", "interrupt", "gpu",       "gpu_rival",
                                         "display",   "stopped",   "throttled", "unknown"};
  return kNames[static_cast<size_t>(kind)];
}

std::string_view Cause::place() const {
  if (kind == CauseKind::kContention || kind == CauseKind::kInversion) return {};
  if (kind == CauseKind::kStopped || kind == CauseKind::kThrottled) return object;
  if (kind == CauseKind::kCpu && confidence == Confidence::kGuess) return subject;
  if (!function.empty()) return function;
  return call.empty() ? subject : call;
}

std::string_view NameOf(Confidence confidence) {
  constexpr std::string_view kNames[] = {"recorded", "inferred", "guess"};
  return kNames[static_cast<size_t>(confidence)];
}

std::string_view TitleOf(CauseKind kind) {
  constexpr std::string_view kTitles[] = {"CPU work",
                                          "A sleep",
                                          "I/O",
                                          "Another thread on the core",
                                          "Priority inversion",
                                          "Interrupts",
                                          "GPU work",
                                          "Another program's GPU work",
                                          "The display",
                                          "Stopped by a signal",
                                          "A CPU quota",
                                          "Unknown"};
  return kTitles[static_cast<size_t>(kind)];
}

Cause DescribeGrowth(const StreamStudy& study, const Growth& growth, const code::CauseCode& code) {
  return Writer(study, growth, code).Write();
}

}  // namespace stallscope
