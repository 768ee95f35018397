#include "report/page_text.h"

#include <fmt/core.h>

#include "analysis/basics/names.h"
#include "analysis/basics/process_label.h"
#include "report/cause_text.h"
#include "report/words.h"

namespace stallscope {
namespace {

std::string LimitOfTasks(const Frames& frames) {
  return FormatDuration(frames.budget.value_or(spans::kLongTask));
}

// "3 tasks of over 50.00 ms, the longest of 150.4 ms".
std::string CountTasks(const Explanation& explanation, size_t stream) {
  const StreamSummary& summary = explanation.streams[stream];
  if (summary.judged == 1) return "one long task, of " + FormatDuration(summary.longest);
  return fmt::format("{} of over {}, the longest of {}", Counted(summary.judged, "task"),
                     LimitOfTasks(explanation.frames), FormatDuration(summary.longest));
}

}  // namespace

std::string VerdictOfPage(const Trace& trace, const Explanation& explanation, size_t stream) {
  const FrameStream& of = explanation.frames.streams[stream];
  const StreamSummary& summary = explanation.streams[stream];
  if (summary.judged == 0) return {};
  if (of.unit == Unit::kTask)
    return fmt::format("The event loop of {} was held up by {}.", LabelledName(trace, of.process),
                       CountTasks(explanation, stream));
  if (of.source != FrameStream::Source::kReported || of.period == 0 || summary.bound != Bound::kUnknown ||
      trace.scheduling.SwitchCount() > 0 || trace.loop_tasks.empty())
    return {};
  return fmt::format("{} has {} for each frame, and a typical one is done in {}.", of.name,
                     FormatDuration(of.period), FormatDuration(summary.typical));
}

std::string TellOfOtherTasks(const Explanation& explanation) {
  const std::vector<FrameStream>& streams = explanation.frames.streams;
  std::string text;
  size_t elsewhere = 0;
  for (size_t stream = 1; stream < streams.size(); ++stream) {
    if (streams[stream].unit != Unit::kTask || explanation.streams[stream].judged == 0) continue;
    if (streams[stream].process == streams.front().process) {
      text = fmt::format(" Its main thread ran {}.", CountTasks(explanation, stream));
    } else {
      elsewhere += explanation.streams[stream].judged;
    }
  }
  return elsewhere == 0 ? text
                        : fmt::format("{} Other processes ran {}.", text, Counted(elsewhere, "long task"));
}

FindingText TextOfTasks(const Trace& trace, const Explanation& explanation, const Finding& finding) {
  const Frame& task = explanation.frames.all[explanation.WorstOf(finding).frame];
  const Cause& cause = explanation.CauseOf(finding);
  const std::string reason = cause.kind == CauseKind::kCpu && !cause.waiter
                                 ? NameIn(trace, cause, cause.thread) + " had too much work"
                                 : ReasonOf(trace, cause);
  const bool is_one = finding.late.size() == 1;
  const bool has_others = std::ranges::any_of(finding.late, [&](size_t late) {
    return explanation.frames.all[explanation.late_frames[late].frame].stream != task.stream;
  });
  return {fmt::format("{} of {}{} took over {}{}.", Counted(finding.late.size(), "task"),
                      LabelledName(trace, explanation.frames.streams[task.stream].process),
                      has_others ? " and other processes" : "", LimitOfTasks(explanation.frames),
                      reason.empty() ? ", and the trace does not show why" : " because " + reason),
          fmt::format("{} began at {} s and {} {}. {}.", is_one ? "It" : "The worst",
                      SecondsInto(trace, task.range.start), task.is_open ? "had not ended after" : "took",
                      FormatDuration(task.range.length()), TextOf(trace, cause)),
          AdviceOn(trace, cause)};
}

std::string AdviseOnScript(const Trace& trace, const Cause& cause) {
  if (!std::ranges::binary_search(trace.loop_tasks, cause.thread, {}, &LoopTask::thread)) return {};
  const std::string_view zone = trace.ZoneName(cause.longest.zone);
  if (zone.ends_with("GC") || zone.starts_with("V8.GC") || cause.call() == "(garbage collector)")
    return "That is garbage collection. Allocate less, or keep fewer objects alive.";
  if (Mentions(zone, {"Layout", "RecalcStyle", "RecalculateStyles", "PrePaint"})) {
    return cause.function().empty() ? "Have the browser restyle and lay out fewer elements, for instance "
                                      "with the CSS property `contain`."
                                    : "The script made the browser lay the page out. Read all sizes first, "
                                      "and change styles after that.";
  }
  if (Mentions(zone, {"Paint", "Layerize", "Commit", "ParseHTML"}) && cause.function().empty())
    return "That is the browser's own work for the page. Give it fewer elements and layers, or change fewer "
           "at once.";
  const std::string advice =
      "Make that work shorter, cut it into tasks that let the event loop run in between, or move it to a "
      "worker.";
  return trace.samples.empty()
             ? advice +
                   " To see its functions, record with DevTools' Performance panel, with the category "
                   "disabled-by-default-v8.cpu_profiler, or with node --cpu-prof."
             : advice;
}

}  // namespace stallscope
