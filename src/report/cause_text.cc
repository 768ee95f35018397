#include "report/cause_text.h"

#include <fmt/format.h>

#include "analysis/basics/statistics.h"
#include "analysis/causes/shared_engine.h"
#include "base/text.h"
#include "report/activity_text.h"
#include "report/hang_text.h"
#include "report/path_text.h"
#include "report/place_text.h"
#include "report/platform_text.h"
#include "report/priority_text.h"
#include "report/rank_text.h"
#include "report/request_text.h"
#include "report/words.h"

namespace stallscope {
namespace {

// A usual time, or a share of the core, under these shares of the whole is not worth a clause.
constexpr double kUsualWorthTelling = 0.02;
constexpr double kSharingWorthTelling = 0.1;

constexpr std::string_view kMainThread = "the main thread";

// Other names keep their own case at the start of a sentence.
std::string WithCapitals(std::string text) {
  for (size_t at = 0; (at = text.find(kMainThread, at)) != std::string::npos; ++at) {
    if (at == 0 || (at > 1 && text[at - 2] == '.')) text[at] = 'T';
  }
  return text;
}

// Only the long ones of these are picked out, so there never is a usual one.
bool IsOneOfAKind(Unit unit) { return unit == Unit::kStall || unit == Unit::kTask || unit == Unit::kCommand; }

class Writer {
 public:
  Writer(const Trace& trace, const Cause& cause)
      : trace_(trace), cause_(cause), longest_(cause.longest), time_(FormatDuration(cause.time)) {}

  std::string Write() const {
    std::string text = cause_.waiter && cause_.kind != CauseKind::kInversion ? AfterWaiter() : Own(Who());
    if (cause_.shared > Scaled(cause_.excess, kSharingWorthTelling))
      text += fmt::format("; sharing its core with other programs meanwhile cost {} more",
                          FormatDuration(cause_.shared));
    if (cause_.in_calls > Scaled(cause_.excess, kSharingWorthTelling))
      text += fmt::format("; the calls themselves ran for {} more", FormatDuration(cause_.in_calls));
    return text;
  }

 private:
  std::string Name(ThreadId thread) const { return NameIn(trace_, cause_, thread); }

  std::string_view Noun() const { return NounOf(cause_.unit); }

  std::string Who() const {
    if (cause_.other_threads == 0) return Name(cause_.thread);
    return fmt::format("{} and {}", Name(cause_.thread), Counted(cause_.other_threads, "other thread"));
  }

  std::string AfterWaiter() const {
    const Waiter& waiter = *cause_.waiter;
    std::string text = fmt::format("{} waited {}{}", Name(waiter.thread), FormatDuration(waiter.time),
                                   code::InPlace(waiter.where));
    std::vector<std::string> names;
    names.reserve(waiter.through.size() + 1);
    for (const ThreadId thread : waiter.through) names.push_back(Name(thread));
    names.push_back(Name(cause_.thread));
    const bool is_alone = cause_.other_threads == 0 && cause_.kind != CauseKind::kUnknown;
    if (waiter.is_on_lock) {
      text += fmt::format(". {} held the lock", names.front());
      names.erase(names.begin());
      if (names.empty()) return is_alone ? text + " while " + Own("it") : text + ". " + Own(Who());
      text += " while it waited";
    } else if (!waiter.where.empty()) {
      text += ". It was waiting";
    }
    text += fmt::format(" for {}", fmt::join(names, ", which waited for "));
    return is_alone ? text + ", " + Own("which") : text + ". " + Own(Who());
  }

  // What the cause's own thread did.
  std::string Own(const std::string& who) const {
    if (cause_.detail == CauseDetail::kNothingGrew)
      return fmt::format("Nothing {} the {}'s path took much longer than usual",
                         trace_.FindMissing(Data::kSwitches) == nullptr ? "on" : "that the trace shows of",
                         Noun());
    if (cause_.detail == CauseDetail::kPlatform) return TextOfFault(trace_, cause_);
    if (cause_.detail == CauseDetail::kSlowCap)
      return fmt::format("The frame's work fits the budget, but then {} went to {}", time_,
                         Describe(cause_.activity));
    if (cause_.detail == CauseDetail::kInZone || cause_.detail == CauseDetail::kOffCore) return Spent(who);
    switch (cause_.kind) {
      case CauseKind::kCpu:
        return Work(who);
      case CauseKind::kSpin:
        return Spin(who);
      case CauseKind::kMemory:
        return Memory(who);
      case CauseKind::kSleep:
        return Sleep(who);
      case CauseKind::kIo:
        return Io(who);
      case CauseKind::kContention:
        return Contention();
      case CauseKind::kInversion:
        return Inversion();
      case CauseKind::kInterrupt:
        return fmt::format("{} lost {} on CPU {} to {}{}", who, time_, longest_.cpu, cause_.activity.name,
                           Comparison());
      case CauseKind::kGpu:
      case CauseKind::kGpuRival:
        return Gpu();
      case CauseKind::kDisplay:
        return Display();
      case CauseKind::kStopped:
        return fmt::format("{} was stopped for {} by {}", who, time_, Stopper());
      case CauseKind::kThrottled:
        return fmt::format("{} was held back for {} by {}{}", who, time_, Throttle(), Comparison());
      default:
        return Unknown(who);
    }
  }

  std::string InZone() const {
    return longest_.zone == kNone<ZoneId> ? "" : fmt::format(" in {}", trace_.ZoneName(longest_.zone));
  }

  // After a function, which has taken the word "in". That it was during the frame goes without saying.
  std::string DuringZone() const {
    const std::string_view zone = trace_.ZoneName(longest_.zone);
    return zone.empty() || zone == trace_.ZoneName(cause_.frame_zone) || zone == cause_.function()
               ? ""
               : fmt::format(", during {}", zone);
  }

  std::string Comparison(Duration time, Duration usual) const {
    if (cause_.is_habitual)
      return IsOneOfAKind(cause_.unit) ? ""
                                       : fmt::format(", and no {} is on time to compare it with", Noun());
    return usual < Scaled(time, kUsualWorthTelling)
               ? ""
               : fmt::format(", where {} is usual", FormatDuration(usual));
  }
  std::string Comparison() const { return Comparison(cause_.time, cause_.usual); }

  // "120.0 ms in `usleep`, called from `load`".
  std::string TimeBlocked() const {
    const GrownWaits& blocked = cause_.blocked;
    return fmt::format("{}{}{}{}{}", FormatDuration(blocked.time),
                       blocked.count > 1 ? fmt::format(" ({} waits)", FormatCount(blocked.count)) : "",
                       code::InPlace(blocked.where), DuringZone(), Comparison(blocked.time, blocked.usual));
  }

  // "80.00 ms in `decode` under `stream`".
  std::string TimeRunning() const {
    const code::GrownCode& ran = cause_.ran;
    if (ran.place.empty()) return fmt::format("for {}{}{}", time_, InZone(), Comparison());
    if (ran.is_guess)
      return fmt::format("for {}{}{}; {} samples suggest that it was{}", time_, InZone(), Comparison(),
                         ran.samples, code::InPlace(ran.place));
    return fmt::format("{}{}{}{}", FormatDuration(ran.time), code::InPlace(ran.place), DuringZone(),
                       Comparison(ran.time, ran.usual));
  }

  std::string Work(const std::string& who) const {
    if (cause_.detail == CauseDetail::kSlowerCore)
      return fmt::format("{} ran for {}{}{}. {}", who, time_, InZone(), Comparison(),
                         DescribeSlowerCore(cause_.speeds));
    if (cause_.detail == CauseDetail::kStolenTime)
      return fmt::format(
          "{} was on CPU {} for {}{}, but for {} of that the core seems to have stood still: not even the "
          "sampling timer fired",
          who, longest_.cpu, time_, Comparison(), FormatDuration(cause_.stolen));
    std::string text = fmt::format("{} ran {}", who, TimeRunning());
    if (cause_.detail == CauseDetail::kShader) return text + "; that was a shader or pipeline being compiled";
    std::vector<std::string> parts;
    parts.reserve(cause_.ran.parts.size());
    for (const code::GrownCode::Part& part : cause_.ran.parts)
      parts.push_back(fmt::format("{} by {}", code::Quoted(part.name), FormatDuration(part.growth)));
    return parts.empty() ? text
                         : fmt::format("{}; within that, what grew is {}", text, fmt::join(parts, " and "));
  }

  std::string Spent(const std::string& who) const {
    const std::string time = TimeRunning();
    return fmt::format("{} spent {}{}", who, time.starts_with("for ") ? time.substr(4) : time,
                       cause_.detail == CauseDetail::kOffCore
                           ? "; by its own CPU clock, it was blocked or had no core for most of that"
                           : "; the trace does not say whether it ran or waited there");
  }

  std::string Spin(const std::string& who) const {
    std::string text =
        cause_.detail == CauseDetail::kPolling
            ? fmt::format("{} polled for {}, sleeping {} times{}{}", who, time_, FormatCount(cause_.polls),
                          code::InPlace(cause_.place()), DuringZone())
            : fmt::format("{} {} for {}{}{}", who,
                          cause_.confidence == Confidence::kGuess ? "probably spun" : "spun",
                          FormatDuration(cause_.excess), code::InPlace(cause_.place()), DuringZone());
    if (!cause_.spun_for) return text;
    return fmt::format("{}. It seems to have waited for {}, which {}{} until then", text,
                       Name(cause_.spun_for->thread), cause_.spun_for->slept ? "was blocked" : "ran",
                       code::InPlace(cause_.spun_for->where));
  }

  std::string Memory(const std::string& who) const {
    if (longest_.state != PathState::kRunning)
      return fmt::format("{} waited for memory: {}", who,
                         cause_.blocked.where.empty() ? time_ : TimeBlocked());
    return fmt::format("{} ran {}; most of that went to page faults and to mapping memory", who,
                       TimeRunning());
  }

  std::string Sleep(const std::string& who) const {
    if (cause_.detail == CauseDetail::kLateTimer)
      return fmt::format("{} slept {} past the deadline of its frame limiter{}", who, time_, InZone());
    return cause_.blocked.where.empty()
               ? fmt::format("{} slept for {}{}{}", who, time_, InZone(), Comparison())
               : fmt::format("{} slept {}", who, TimeBlocked());
  }

  std::string Io(const std::string& who) const {
    const std::string text = cause_.blocked.where.empty()
                                 ? fmt::format("{} spent {} on I/O{}{}", who, time_, InZone(), Comparison())
                                 : fmt::format("{} waited {}", who, TimeBlocked());
    return cause_.blocked.where.object.empty()
               ? fmt::format("{}; in its longest wait it {}", text, DescribeSegment(trace_, longest_))
               : text;
  }

  std::string Contention() const {
    const std::string delayed = Name(longest_.walked);
    if (cause_.taken_core != kNoCpu)
      return fmt::format("{} held CPU {}, so {} waited {} for CPU {} behind the program's other threads{}",
                         Name(cause_.thread), cause_.taken_core, delayed, time_, longest_.cpu, Comparison());
    const std::string holder =
        cause_.detail == CauseDetail::kRecording
            ? "Stallscope's recorder"
            : fmt::format("{} ({})", Who(), DescribePriority(trace_, longest_.priority));
    return fmt::format(
        "{} ({}) could have run, but waited {} for CPU {}, which {} held{}{}", delayed,
        DescribePriority(trace_, longest_.walked_priority), time_, longest_.cpu, holder, Comparison(),
        cause_.idle_core == kNoCpu ? "" : fmt::format(". CPU {} was idle meanwhile", cause_.idle_core));
  }

  std::string Inversion() const {
    const Waiter& waiter = *cause_.waiter;
    return fmt::format(
        "{} waited {}for {}{}. {} could have run, but waited {} for CPU {}, which {} held (priority "
        "inversion)",
        Name(waiter.thread), waiter.time > 0 ? FormatDuration(waiter.time) + " " : "", Name(longest_.walked),
        code::InPlace(waiter.where), Name(longest_.walked), time_, longest_.cpu, Who());
  }

  std::string Gpu() const {
    const GpuJob& job = trace_.gpu.jobs[static_cast<GpuJobId>(longest_.detail)];
    const std::string queue = job.queue == kNone<GpuQueueId> ? "the GPU" : trace_.gpu.queues[job.queue].name;
    const bool is_kernel = trace_.handovers.IsOnStream(trace_.gpu.jobs.IdOf(job));
    const std::string& name = trace_.strings[job.label];
    const std::string label =
        name.empty() ? "" : fmt::format(" ({})", is_kernel ? KernelInWords(name) : name);
    if (cause_.kind == CauseKind::kGpuRival && cause_.gpu_shares)
      return fmt::format(
          "The picture waited {} for the GPU{}. The GPU worked for {} for {:.0f}% of that time, and for this "
          "app for {:.0f}%",
          time_, Comparison(), cause_.gpu_shares->rival_name, 100 * cause_.gpu_shares->rival,
          100 * cause_.gpu_shares->own);
    if (SharerOfEngine(trace_.gpu, cause_) != kNone<ProcessId>)
      return fmt::format(
          "GPU work of {}{} took {} on {}{}. But {} had work on the same engine meanwhile, "
          "and the trace does not show whose turn it was",
          Who(), label, time_, queue, Comparison(), trace_.gpu.queues[cause_.busy_engine].name);
    if (cause_.kind == CauseKind::kGpu)
      return fmt::format("GPU work of {}{} took {} on {}{}", Who(), label, time_, queue, Comparison());
    return fmt::format("The {}'s GPU work waited {} on {} behind {} of {}{}{}", Noun(), time_, queue,
                       job.work == GpuWork::kPaging ? "paging" : "work", Who(), label, Comparison());
  }

  std::string Display() const {
    const std::string display = SubjectOf(cause_.activity);
    return longest_.evidence == Evidence::kFlip
               ? fmt::format("The picture was ready, but {} let {} of whole refreshes pass{}", display, time_,
                             Comparison())
               : fmt::format("{} waited through {} of whole refreshes of {}{}", Name(longest_.walked), time_,
                             display, Comparison());
  }

  std::string Stopper() const {
    constexpr const char* kStoppers[] = {"a signal", "a debugger", "the cgroup freezer",
                                         "a thread that suspended it"};
    return cause_.object().empty() ? kStoppers[longest_.detail] : cause_.object();
  }

  std::string Throttle() const {
    if (static_cast<Limit>(longest_.detail) == Limit::kRealTime)
      return "the kernel's limit on real-time threads";
    return cause_.object().empty() ? "the CPU quota of its cgroup"
                                   : "the CPU quota of the cgroup " + cause_.object();
  }

  std::string Unknown(const std::string& who) const {
    if (!trace_.loop_tasks.empty() && trace_.scheduling.SwitchCount() == 0 && longest_.zone == kNone<ZoneId>)
      return fmt::format("{} was in no task for {}{}", who, time_, Comparison());
    if (cause_.meanwhile)
      return fmt::format(
          "{} was blocked for {}{}, and for nearly all of that time {} ran{}. The trace does not say who "
          "ended the wait, so it cannot prove that the one waited for the other",
          who, FormatDuration(longest_.range.length()), code::InPlace(cause_.blocked.where),
          Name(cause_.meanwhile->thread), code::InPlace(cause_.meanwhile->ran.place));
    if (!cause_.blocked.where.empty())
      return fmt::format("{} waited {}. The trace cannot tell for what: {}", who, TimeBlocked(),
                         DescribeSegment(trace_, longest_));
    return fmt::format(
        "The trace cannot explain {} of {}{}{}: {}", time_,
        longest_.walked == kNone<ThreadId> ? fmt::format("the {}", Noun()) : Name(longest_.walked), InZone(),
        Comparison(), DescribeSegment(trace_, longest_));
  }

  const Trace& trace_;
  const Cause& cause_;
  const PathSegment& longest_;
  std::string time_;
};

}  // namespace

std::string TextOf(const Trace& trace, const Cause& cause) {
  if (cause.awaited_rank != kNone<ShareId>) return TextOfLateRank(trace, cause);
  return cause.stuck ? TextOfHang(trace, cause)
                     : TextForRequest(trace, cause, WithCapitals(Writer(trace, cause).Write()));
}

std::string NameIn(const Trace& trace, const Cause& cause, ThreadId thread) {
  const Time at = cause.longest.range.start;
  std::string name = trace.ThreadName(thread, at);
  // A thread that nobody named has the name of its creator.
  const auto is_namesake = [&](ThreadId other) {
    return other != thread && other != kNone<ThreadId> && trace.ThreadName(other, at) == name;
  };
  if (is_namesake(cause.thread) || is_namesake(cause.longest.walked) ||
      (cause.waiter && is_namesake(cause.waiter->thread)) ||
      (cause.spun_for && is_namesake(cause.spun_for->thread)) ||
      (cause.meanwhile && is_namesake(cause.meanwhile->thread)))
    return fmt::format("{} (thread {})", name, trace.TidOf(thread));
  const ProcessId process = trace.ProcessOf(thread, at);
  // An app's main thread has the app's own long name.
  if (process != kNone<ProcessId> && process == cause.program && trace.processes[process].is_in_front &&
      trace.TidOf(thread) == trace.PidOf(process) && name.starts_with(trace.ProcessName(process)))
    return std::string(kMainThread);
  if (process == kNone<ProcessId> || process == cause.program || name.starts_with(trace.ProcessName(process)))
    return name;
  return fmt::format("{} of {}", name, trace.ProcessName(process));
}

}  // namespace stallscope
