// A cause in a sentence, and what to try.
#include <fmt/format.h>

#include "analysis/growth.h"
#include "analysis/path_text.h"
#include "analysis/statistics.h"
#include "analysis/waits.h"
#include "base/text.h"

namespace stallscope {
namespace {

class Writer {
 public:
  Writer(const StreamStudy& study, const Growth& growth)
      : study_(study),
        trace_(study.trace),
        growth_(growth),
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
    for (const PathSegment& segment : growth_.segments) cause_.stretches.push_back(segment.range);
    std::ranges::sort(cause_.stretches, {}, &TimeRange::start);
    return std::move(cause_);
  }

 private:
  // With its process, unless that is the frame's or has the same name.
  std::string Name(ThreadId thread) const {
    std::string name = trace_.ThreadName(thread, at_);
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

  std::string Comparison() const {
    if (growth_.is_habitual) return ", and no frame is on time to compare it with";
    return growth_.baseline < growth_.time / 50
               ? ""
               : fmt::format(", where {} is usual", FormatDuration(growth_.baseline));
  }

  // ", mostly in game!Solve", from the samples that fell in it.
  std::string Functions() const {
    constexpr Duration kFewest = 3;
    std::map<uint64_t, Duration> by_address;
    for (const PathSegment& segment : growth_.segments) {
      const auto end = std::ranges::lower_bound(trace_.samples, segment.range.end, {}, &Sample::ts);
      for (auto sample = std::ranges::lower_bound(trace_.samples, segment.range.start, {}, &Sample::ts);
           sample < end; ++sample) {
        if (sample->thread == growth_.thread && !sample->in_interrupt) ++by_address[sample->address];
      }
    }
    std::map<std::string, Duration> by_function;
    Duration total = 0;
    for (const auto& [address, count] : by_address) {
      const std::string place = trace_.DescribeAddress(trace_.ProcessOf(growth_.thread, at_), address, at_);
      if (!place.starts_with("0x")) by_function[place.substr(0, place.rfind("+0x"))] += count;
      total += count;
    }
    std::vector<std::pair<std::string, Duration>> ranked(by_function.begin(), by_function.end());
    std::ranges::stable_sort(ranked, std::greater(), [](const auto& entry) { return entry.second; });
    std::vector<std::string> parts;
    for (const auto& [function, count] : ranked) {
      if (count >= std::max(kFewest, total / 6) && parts.size() < 3)
        parts.push_back(fmt::format("{:.0f}% in {}", 100 * Ratio(count, total), function));
    }
    return parts.empty() ? "" : fmt::format("; of its samples, {}", fmt::join(parts, ", "));
  }

  void WriteCpu() {
    cause_.text =
        fmt::format("{} ran for {}{}{}{}", NameWithOthers(), time_, InZone(), Comparison(), Functions());
    cause_.advice = growth_.other_threads > 1 ? "These threads ran one after the other. Shorten that work, "
                                                "or the part of it that they do under one lock."
                                              : "Make that work shorter, spread it over several frames, or "
                                                "move it to a thread that the frame does not wait for.";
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
    if (growth_.kind == CauseKind::kSleep) {
      cause_.text = fmt::format("{} slept for {}{}{}", NameWithOthers(), time_, InZone(), Comparison());
      cause_.advice = "Remove the sleep or the timeout, or wake the thread on an event.";
      return;
    }
    cause_.text = fmt::format("{} spent {} on I/O{}{}; in its longest wait it {}", NameWithOthers(), time_,
                              InZone(), Comparison(), DescribeSegment(trace_, longest_));
    cause_.advice = "Start the request earlier, or let the frame go on without its result.";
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
    cause_.text =
        fmt::format("{} waited {}for {}, which was runnable for {} behind {} on CPU {} (priority inversion)",
                    Name(waiter), is_timed ? FormatDuration(wait.runnable - wait.since) + " " : "",
                    Name(inverted->walked), time_, NameWithOthers(), inverted->cpu);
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
    return "Record stacks at switches and wake-ups next time, to see what it waited for.";
  }

  void WriteUnknown() {
    const std::string who = longest_.walked == kNone<ThreadId> ? "the frame" : Name(longest_.walked);
    cause_.text = fmt::format("The trace cannot explain {} of {}{}{}: {}", time_, who, InZone(), Comparison(),
                              DescribeSegment(trace_, longest_));
    cause_.advice = WhatToRecord();
  }

  const StreamStudy& study_;
  const Trace& trace_;
  const Growth& growth_;
  const PathSegment& longest_;
  Time at_;
  std::string time_;
  Cause cause_;
};

}  // namespace

std::string_view NameOf(CauseKind kind) {
  constexpr std::string_view kNames[] = {"cpu",       "sleep", "io",        "contention", "inversion",
                                         "interrupt", "gpu",   "gpu_rival", "display",    "unknown"};
  return kNames[static_cast<size_t>(kind)];
}

std::string_view TitleOf(CauseKind kind) {
  constexpr std::string_view kTitles[] = {
      "CPU work",           "A sleep",    "I/O",      "Another thread on the core",
      "Priority inversion", "Interrupts", "GPU work", "Another program's GPU work",
      "The display",        "Unknown"};
  return kTitles[static_cast<size_t>(kind)];
}

Cause DescribeGrowth(const StreamStudy& study, const Growth& growth) { return Writer(study, growth).Write(); }

}  // namespace stallscope
