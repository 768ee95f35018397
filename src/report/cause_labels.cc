// A cause in a few words: for headings, headlines and tables.
#include <fmt/core.h>

#include "analysis/causes/shared_engine.h"
#include "report/activity_text.h"
#include "report/cause_text.h"
#include "report/hang_text.h"
#include "report/place_text.h"
#include "report/platform_text.h"
#include "report/rank_text.h"
#include "report/request_text.h"
#include "report/words.h"

namespace stallscope {
namespace {

std::string ReasonOfZone(const Trace& trace, const Cause& cause) {
  return fmt::format("{} spent {} in {}", NameIn(trace, cause, cause.thread),
                     cause.is_habitual ? "too long" : "longer than usual",
                     trace.ZoneName(cause.longest.zone));
}

std::string ReasonOfDetail(const Trace& trace, const Cause& cause) {
  const std::string who = NameIn(trace, cause, cause.thread);
  switch (cause.detail) {
    case CauseDetail::kSlowCap:
      return "the cap is slower than the budget";
    case CauseDetail::kLateTimer:
      return "the frame limiter woke late";
    case CauseDetail::kRecording:
      return "Stallscope's own recording took the core";
    case CauseDetail::kShader:
      return "a shader was compiled during the frame";
    case CauseDetail::kSlowerCore:
      return fmt::format("{} had a slower core than usual", who);
    case CauseDetail::kStolenTime:
      return "the core was taken away from the whole system";
    case CauseDetail::kPlatform:
      return ReasonOfFault(cause);
    case CauseDetail::kPolling:
      return fmt::format("{} polled while it waited for another thread", who);
    case CauseDetail::kInZone:
      return IsAroundEveryTask(trace.ZoneName(cause.longest.zone)) ? "" : ReasonOfZone(trace, cause);
    case CauseDetail::kOffCore:
      return fmt::format("{} was blocked or had no core", who);
    default:
      return {};
  }
}

// What the culprit did and where, to follow the reason. Empty where that would not read as the culprit's.
std::string WhereItGrew(const Trace& trace, const Cause& cause) {
  using enum CauseKind;
  const bool is_own_doing =
      cause.kind == kCpu || cause.kind == kSleep || cause.kind == kIo || cause.kind == kMemory;
  if (!is_own_doing || cause.detail != CauseDetail::kNone || cause.stuck ||
      cause.awaited_rank != kNone<ShareId> || !ReasonForRequest(trace, cause).empty())
    return {};
  const bool has_function = !cause.function().empty() && !cause.ran.is_guess;
  const ZoneId zone = cause.longest.zone == cause.frame_zone ? kNone<ZoneId> : cause.longest.zone;
  const std::string_view place = has_function ? std::string_view(cause.function()) : trace.ZoneName(zone);
  std::string in_place = place.empty() ? "" : " in " + QuotedBriefly(place);
  if (!cause.waiter) return in_place;
  if (cause.waiter->is_on_lock || cause.waiter->where.object_kind == WaitNote::ObjectKind::kService ||
      cause.kind == kMemory)
    return {};
  if (cause.kind == kCpu) return ", which was busy" + in_place;
  return (cause.kind == kSleep ? ", which slept" : ", which waited for I/O") + in_place;
}

}  // namespace

std::string QuotedBriefly(std::string_view code) {
  constexpr size_t kLongestCode = 48;
  return code::Quoted(Abridged(code.substr(0, code.find("+0x")), kLongestCode));
}

std::string BecauseOf(const Trace& trace, const Cause& cause) {
  const std::string reason = ReasonOf(trace, cause);
  if (reason.empty()) return {};
  // Where the kind is unknown the reason says only what was seen, and few samples cast doubt only on the
  // function.
  const bool is_guess = cause.confidence == Confidence::kGuess && cause.kind != CauseKind::kUnknown &&
                        !cause.ran.is_guess && reason.find("probably") == std::string::npos;
  return fmt::format("{}because {}{}", is_guess ? "probably " : "", reason, WhereItGrew(trace, cause));
}

std::string ReasonOf(const Trace& trace, const Cause& cause) {
  if (cause.stuck) return ReasonOfHang(trace, cause);
  if (cause.awaited_rank != kNone<ShareId>) return ReasonOfLateRank(trace, cause);
  if (std::string reason = ReasonForRequest(trace, cause); !reason.empty()) return reason;
  if (cause.detail != CauseDetail::kNone) return ReasonOfDetail(trace, cause);
  if (cause.kind == CauseKind::kUnknown) return {};
  const std::string who = NameIn(trace, cause, cause.thread);
  if (cause.waiter && cause.waiter->where.object_kind == WaitNote::ObjectKind::kService)
    return fmt::format("{} waited for a binder call to {}", NameIn(trace, cause, cause.waiter->thread),
                       cause.waiter->where.object);
  if (cause.kind == CauseKind::kGpuRival && cause.gpu_shares)
    return cause.gpu_shares->rival_name + " kept the GPU busy";
  if (cause.waiter && cause.kind != CauseKind::kInversion)
    return fmt::format("{} waited for {}", trace.ThreadName(cause.waiter->thread, cause.longest.range.start),
                       cause.waiter->is_on_lock ? "a lock" : who);
  switch (cause.kind) {
    case CauseKind::kCpu:
      return who + (cause.is_habitual ? " has too much work" : " had more work than usual");
    case CauseKind::kSleep:
      return who + " slept";
    case CauseKind::kIo:
      return who + (cause.blocked.where.object_kind == WaitNote::ObjectKind::kFile ? " waited for a file"
                                                                                   : " waited for I/O");
    case CauseKind::kContention:
      // A program's bare name, such as "as" or "find", would read as a word of the sentence.
      if (const ProcessId process = trace.ProcessOf(cause.thread, cause.longest.range.start);
          process != kNone<ProcessId> && process != cause.program && !trace.threads[cause.thread].in_kernel &&
          who == trace.ProcessName(process))
        return fmt::format("another process, {}, took a core that was needed", who);
      return who + " took a core that was needed";
    case CauseKind::kInversion:
      return "of a priority inversion";
    case CauseKind::kInterrupt:
      return "interrupts took the core";
    case CauseKind::kGpu:
      if (const ProcessId sharer = SharerOfEngine(trace.gpu, cause); sharer != kNone<ProcessId>)
        return fmt::format("the GPU's work was heavy, or had to take turns with {}",
                           trace.ProcessName(sharer));
      return cause.is_habitual ? "the GPU has too much work" : "the GPU's work took longer than usual";
    case CauseKind::kGpuRival:
      return who + " kept the GPU busy";
    case CauseKind::kDisplay:
      return "the display let refreshes pass";
    case CauseKind::kStopped:
      return who + " was stopped";
    case CauseKind::kThrottled:
      return who + " ran out of CPU quota";
    case CauseKind::kSpin:
      return who + (cause.confidence == Confidence::kGuess ? " probably spun while it waited"
                                                           : " spun while it waited");
    default:
      return who + " needed memory from the kernel";
  }
}

std::string_view TitleOf(const Cause& cause) {
  if (cause.meanwhile) return "Blocked";
  constexpr std::string_view kOfKind[] = {"CPU work",
                                          "A sleep",
                                          "I/O",
                                          "Another thread on the core",
                                          "Priority inversion",
                                          "Interrupts",
                                          "GPU work",
                                          "Another program's GPU work",
                                          "The display",
                                          "Stopped",
                                          "A CPU quota",
                                          "Spinning",
                                          "Memory",
                                          "Unknown"};
  constexpr std::string_view kOfDetail[] = {"",
                                            "Unknown",
                                            "A slow cap",
                                            "A late timer",
                                            "The recording",
                                            "Shader compilation",
                                            "A slower core",
                                            "Stolen time",
                                            "Polling",
                                            "The platform",
                                            "Time in a zone",
                                            "Off the CPU"};
  if (cause.stuck) return TitleOfHang(cause);
  if (const std::string_view title = TitleForRequest(cause); !title.empty()) return title;
  if (cause.detail == CauseDetail::kPlatform) return TitleOfFault(cause);
  if (cause.detail != CauseDetail::kNone) return kOfDetail[static_cast<size_t>(cause.detail)];
  const bool is_lock = cause.waiter && cause.waiter->is_on_lock && cause.kind != CauseKind::kInversion;
  return is_lock ? "A lock" : kOfKind[static_cast<size_t>(cause.kind)];
}

std::string SubjectOf(const Trace& trace, const Cause& cause) {
  using enum CauseKind;
  if (cause.detail == CauseDetail::kPlatform) return cause.activity.name;
  if (cause.kind == kGpuRival && cause.gpu_shares) return cause.gpu_shares->rival_name;
  if (cause.kind == kContention || cause.kind == kInversion) return NameIn(trace, cause, cause.thread);
  if (cause.kind == kGpu || cause.kind == kGpuRival) {
    const GpuJob& job = trace.gpu.jobs[static_cast<GpuJobId>(cause.longest.detail)];
    return (job.queue == kNone<GpuQueueId> ? "the GPU" : trace.gpu.queues[job.queue].name) +
           (job.label == StringId::kEmpty ? "" : fmt::format(" ({})", trace.strings[job.label]));
  }
  const Activity activity{cause.activity.kind};
  const bool goes_by_zone =
      activity.kind == Activity::Kind::kCpu || activity.is_passive() || cause.kind == kSpin;
  return goes_by_zone ? std::string(trace.ZoneName(cause.longest.zone)) : SubjectOf(cause.activity);
}

std::string PlaceOf(const Trace& trace, const Cause& cause) {
  using enum CauseKind;
  if (cause.kind == kContention || cause.kind == kInversion) return {};
  if (cause.kind == kStopped || cause.kind == kThrottled || cause.longest.evidence == Evidence::kPeer)
    return cause.object();
  if (cause.ran.is_guess) return SubjectOf(trace, cause);
  if (!cause.function().empty()) return cause.function();
  return cause.call().empty() ? SubjectOf(trace, cause) : cause.call();
}

}  // namespace stallscope
