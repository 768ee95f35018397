#include "report/summary.h"

#include <fmt/core.h>

#include "base/text.h"
#include "report/cause_text.h"
#include "report/explanation_text.h"
#include "report/words.h"

namespace stallscope {
namespace {

constexpr size_t kMostCards = 50;

Summary::Card CardOf(const Trace& trace, const Explanation& explanation, const Finding& finding) {
  const Cause& cause = explanation.CauseOf(finding);
  const bool is_stall = cause.unit == Unit::kStall;
  const FindingText text = TextOf(trace, explanation, finding);
  Summary::Card card{std::string(TitleOf(cause)),
                     text.headline,
                     text.account,
                     text.advice,
                     finding.excess,
                     FormatDuration(finding.excess) + (is_stall ? "" : " lost")};
  for (const size_t index : finding.late) {
    const LateFrame& late = explanation.late_frames[index];
    Summary::Occurrence& occurrence = card.occurrences.emplace_back(Summary::Occurrence{
        late.frame, late.target, fmt::format("{} {}", Capitalised(NounOf(cause.unit)), late.frame)});
    if (!is_stall) continue;
    occurrence.frame.reset();
    occurrence.target.frame.reset();
    occurrence.name = fmt::format("Stall at {} s", SecondsInto(trace, late.target.range.start));
  }
  return card;
}

}  // namespace

Summary Summarise(const Trace& trace, const Explanation& explanation) {
  Summary summary{.headline = "There are no frames to judge.",
                  .figures = {{"Length", FormatDuration(trace.info.range.length())}},
                  .verdict = VerdictOf(trace, explanation),
                  .caveats = CaveatsOf(trace, explanation)};
  const std::string late = fmt::format("late {}", MainNounOf(explanation));
  if (explanation.command) {
    summary.headline = "Where the command's time went.";
  } else if (!explanation.late_frames.empty()) {
    summary.mood = Summary::Mood::kLate;
    summary.headline = Counted(explanation.late_frames.size(), late) + ".";
  } else if (std::ranges::any_of(explanation.streams, &StreamSummary::judged)) {
    summary.mood = Summary::Mood::kHealthy;
    summary.headline = "No " + late + "s.";
  }
  const Explanation& listed =
      explanation.stalls && explanation.findings.empty() ? explanation.stalls->explained : explanation;
  for (size_t i = 0; i < std::min(listed.findings.size(), kMostCards); ++i)
    summary.cards.push_back(CardOf(trace, listed, listed.findings[i]));
  summary.cards_left_out = listed.findings.size() - summary.cards.size();
  return summary;
}

}  // namespace stallscope
