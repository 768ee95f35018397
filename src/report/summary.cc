#include "report/summary.h"

#include <fmt/core.h>

#include "analysis/spans/frame_name.h"
#include "report/cause_text.h"
#include "report/explanation_text.h"
#include "report/missing_frames.h"
#include "report/summary_parts.h"
#include "report/words.h"

namespace stallscope {
namespace {

constexpr size_t kMostCards = 50;

Summary::Occurrence OccurrenceOf(const Trace& trace, const Frames& frames, const LateFrame& late) {
  const Frame& frame = frames.all[late.frame];
  if (frames.streams[frame.stream].unit != Unit::kStall)
    return {late.frame, late.target, Capitalised(FrameName(trace, frames, late.frame))};
  Summary::Occurrence stall{.target = late.target,
                            .name = fmt::format("Stall at {} s", SecondsInto(trace, frame.range.start)),
                            .stall = late.frame};
  stall.target.frame.reset();
  return stall;
}

Summary::Card CardOf(const Trace& trace, const Explanation& explanation, const Finding& finding) {
  const Cause& cause = explanation.CauseOf(finding);
  const FindingText text = TextOf(trace, explanation, finding);
  Summary::Card card{std::string(TitleOf(cause)),
                     text.pointed_headline.empty() ? text.headline : text.pointed_headline,
                     text.account,
                     text.advice,
                     finding.excess,
                     FormatDuration(finding.excess) + (cause.unit == Unit::kStall ? "" : " lost")};
  for (const size_t late : finding.late)
    card.occurrences.push_back(OccurrenceOf(trace, explanation.frames, explanation.late_frames[late]));
  return card;
}

void AddFindings(const Trace& trace, const Explanation& explanation, Summary& summary) {
  for (const Finding& finding : explanation.findings) {
    if (summary.cards.size() < kMostCards) {
      summary.cards.push_back(CardOf(trace, explanation, finding));
    } else {
      ++summary.cards_left_out;
    }
  }
}

Summary::Card CardOnWhatIsMissing(const Trace& trace, const Explanation& explanation) {
  return {
      .kind = "Nothing to judge",
      .headline = "To learn why something was late, Stallscope needs frames, requests or a recorded command.",
      .account = AdviseOnMissingFrames(trace, explanation.frames),
      .advice =
          "Record the program from its start with `stallscope record -- PROGRAM`, or from the recorder's "
          "window."};
}

}  // namespace

Topic TopicOf(const Explanation& explanation) {
  if (explanation.command) return Topic::kCommand;
  const bool has_stalls = explanation.stalls && !explanation.stalls->explained.findings.empty();
  if (!explanation.frames.all.empty() && !(has_stalls && explanation.frames.misses_target))
    return Topic::kFrames;
  if (!explanation.loops.empty()) return Topic::kLoop;
  return has_stalls ? Topic::kStalls : Topic::kNothing;
}

uint32_t StreamOfTopic(const Explanation& explanation) {
  if (explanation.findings.empty() || explanation.streams.front().loop ||
      CountLateFrames(explanation, 0).late > 0)
    return 0;
  const uint32_t stream =
      explanation.frames.all[explanation.WorstOf(explanation.findings.front()).frame].stream;
  return explanation.frames.streams[stream].unit == Unit::kTask || explanation.streams.front().judged == 0
             ? stream
             : 0;
}

LateCount CountLateFrames(const Explanation& explanation, uint32_t stream) {
  LateCount count;
  for (const uint32_t number : explanation.frames.streams[stream].frames) {
    const Frame& frame = explanation.frames.all[number];
    count.late += frame.is_late() ? 1 : 0;
    count.has_dropped = count.has_dropped || (frame.is_late() && frame.is_dropped());
  }
  const StreamSummary& summary = explanation.streams[stream];
  count.of = summary.whole() + count.late - summary.late;
  return count;
}

Summary Summarise(const Trace& trace, const Explanation& explanation) {
  Headline headline = HeadlineOf(trace, explanation);
  Summary summary{.mood = headline.mood,
                  .headline = std::move(headline.text),
                  .verdict = VerdictOf(trace, explanation),
                  .caveats = CaveatsOf(trace, explanation)};
  const Topic topic = TopicOf(explanation);
  if (topic == Topic::kCommand) {
    AddCommand(trace, *explanation.command, summary);
  } else {
    AddFiguresAndBreakdowns(trace, explanation, summary);
  }
  if (topic == Topic::kStalls) AddFindings(trace, explanation.stalls->explained, summary);
  if (topic == Topic::kNothing) summary.cards.push_back(CardOnWhatIsMissing(trace, explanation));
  AddFindings(trace, explanation, summary);
  return summary;
}

}  // namespace stallscope
