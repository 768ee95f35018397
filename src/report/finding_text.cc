#include <fmt/format.h>

#include <map>
#include <set>

#include "analysis/causes/unexplained.h"
#include "base/text.h"
#include "report/cause_text.h"
#include "report/explanation_text.h"
#include "report/page_text.h"
#include "report/place_text.h"
#include "report/slowdown_text.h"
#include "report/stall_text.h"
#include "report/unexplained_text.h"
#include "report/words.h"

namespace stallscope {
namespace {

// One function is one finding, whoever called it.
std::string OtherCallers(const Explanation& explanation, const Finding& finding) {
  constexpr size_t kMostCallers = 4;
  std::vector<std::string> callers;
  for (const size_t late : finding.late) {
    const code::Place& place = explanation.late_frames[late].causes.front().place();
    const std::string& caller = place.caller;
    if (caller.empty() || place.function != explanation.CauseOf(finding).function() ||
        callers.size() == kMostCallers)
      continue;
    if (std::ranges::find(callers, code::Quoted(caller)) == callers.end())
      callers.push_back(code::Quoted(caller));
  }
  if (callers.size() < 2) return {};
  return fmt::format(" In others it was under {}.", fmt::join(callers.begin() + 1, callers.end(), " and "));
}

std::string OfStreams(const Explanation& explanation, const Finding& finding) {
  const Frames& frames = explanation.frames;
  if (frames.streams.size() == 1) return {};
  std::set<uint32_t> streams;
  for (const size_t late : finding.late)
    streams.insert(frames.all[explanation.late_frames[late].frame].stream);
  const FrameStream& stream = frames.streams[*streams.begin()];
  const std::string first = " of " + stream.name;
  const char* other = stream.unit == Unit::kRequest ? "other server" : "other window";
  if (stream.unit == Unit::kStep) other = "other rank";
  return streams.size() == 1 ? first : fmt::format("{} and {}", first, Counted(streams.size() - 1, other));
}

const char* FateOf(const Explanation& explanation, const Finding& finding) {
  const size_t dropped = std::ranges::count_if(finding.late, [&](size_t late) {
    return explanation.frames.all[explanation.late_frames[late].frame].is_dropped();
  });
  if (dropped == 0) return "late";
  return dropped == finding.late.size() ? "dropped" : "late or dropped";
}

// With the first stream's own count, which the first screen has too. Empty if there is no other stream.
std::string CountUnexplainedByStream(const Explanation& explanation, const Finding& finding) {
  const Frames& frames = explanation.frames;
  std::map<uint32_t, size_t> counts;
  for (const size_t late : finding.late) ++counts[frames.all[explanation.late_frames[late].frame].stream];
  if (counts.size() < 2 || !IsUnexplained(explanation.CauseOf(finding))) return {};
  const auto [first, count] = *counts.begin();
  return fmt::format("{} of {}, and {} of others, were {}, and the trace does not show why.",
                     Counted(count, NounOf(frames.streams[first].unit)), frames.streams[first].name,
                     FormatCount(finding.late.size() - count), FateOf(explanation, finding));
}

std::string Because(const Trace& trace, const Cause& cause) {
  if (cause.meanwhile)
    return fmt::format(": {} was blocked while {} ran", NameIn(trace, cause, cause.longest.walked),
                       NameIn(trace, cause, cause.meanwhile->thread));
  const std::string reason = ReasonOf(trace, cause);
  return reason.empty() ? ", and the trace does not show why" : " because " + reason;
}

FindingText TextOfOpenFrame(const Trace& trace, const Explanation& explanation, const Finding& finding) {
  const Frame& frame = explanation.frames.all[explanation.WorstOf(finding).frame];
  const Cause& cause = explanation.CauseOf(finding);
  const std::string& name = explanation.frames.streams[frame.stream].name;
  const bool repeats = frame.is_hang() && !cause.stuck && !cause.waiter && cause.detail == CauseDetail::kNone;
  const bool runs = repeats && cause.kind == CauseKind::kCpu;
  const bool sleeps = repeats && cause.kind == CauseKind::kSleep;
  const std::string because = runs || sleeps
                                  ? fmt::format(" because {} kept {}", NameIn(trace, cause, cause.thread),
                                                runs ? "running" : "sleeping")
                                  : Because(trace, cause);
  return {frame.is_hang() ? fmt::format("{} hung{}.", name, because)
                          : fmt::format("The last frame of {} was already late{}.", name, because),
          fmt::format("The frame that began at {} s had not ended {} later. {}.",
                      SecondsInto(trace, frame.range.start), FormatDuration(frame.range.length()),
                      TextOf(trace, cause)),
          runs || sleeps
              ? "Look there for a loop that does not end, or for a load that has no place in a frame."
              : AdviceOn(trace, cause)};
}

std::string HowItMissed(const Trace& trace, const Explanation& explanation, const Finding& finding) {
  const Frame& frame = explanation.frames.all[explanation.WorstOf(finding).frame];
  std::string text;
  if (!explanation.frames.budget && frame.deadline != kNoTime && frame.range.end > frame.deadline)
    text = fmt::format(" It missed its deadline by {}.", FormatDuration(frame.range.end - frame.deadline));
  if (frame.reason != StringId::kEmpty)
    text += fmt::format(" The trace's own verdict is \"{}\".", trace.strings[frame.reason]);
  return text;
}

std::string OtherCause(const Trace& trace, const Explanation& explanation, const Finding& finding) {
  if (!finding.others) return {};
  return fmt::format(" In {} of them something else grew most: {}.", FormatCount(finding.others->second),
                     TextOf(trace, explanation.late_frames[finding.others->first].causes.front()));
}

}  // namespace

FindingText TextOf(const Trace& trace, const Explanation& explanation, const Finding& finding) {
  if (explanation.CauseOf(finding).unit == Unit::kTask) return TextOfTasks(trace, explanation, finding);
  if (explanation.CauseOf(finding).unit == Unit::kStall) return TextOfStalls(trace, explanation, finding);
  if (explanation.frames.all[explanation.WorstOf(finding).frame].is_open)
    return TextOfOpenFrame(trace, explanation, finding);
  const Cause& worst = explanation.CauseOf(finding);
  const size_t count = finding.late.size();
  const std::string lead = finding.slowdowns.empty()
                               ? (count == 1 ? "" : "In the worst: ")
                               : DescribeSlowdowns(trace, finding.slowdowns) + " In a typical one: ";
  const std::string fate =
      fmt::format("{}{} {} {}", Counted(count, NounOf(worst.unit)), OfStreams(explanation, finding),
                  count == 1 ? "was" : "were", FateOf(explanation, finding));
  const std::string because = BecauseOf(trace, worst);
  return {
      fate + Because(trace, worst) + ".",
      fmt::format("{}{}.{}{}{}{}", lead, TextOf(trace, worst), TellOfUnexplained(trace, explanation, finding),
                  HowItMissed(trace, explanation, finding), OtherCallers(explanation, finding),
                  OtherCause(trace, explanation, finding)),
      AdviceOn(trace, worst),
      because.empty() ? CountUnexplainedByStream(explanation, finding)
                      : fmt::format("{} {}.", fate, because)};
}

}  // namespace stallscope
