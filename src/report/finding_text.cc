#include <fmt/format.h>

#include <set>

#include "report/cause_text.h"
#include "report/explanation_text.h"
#include "report/place_text.h"
#include "report/words.h"

namespace stallscope {
namespace {

// One function is one finding, whoever called it.
std::string OtherCallers(const Explanation& explanation, const Finding& finding) {
  constexpr size_t kMostCallers = 4;
  std::vector<std::string> callers;
  for (const size_t late : finding.late) {
    const std::string& caller = explanation.late_frames[late].causes.front().place().caller;
    if (caller.empty() || callers.size() == kMostCallers) continue;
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
  const std::string first = " of " + frames.streams[*streams.begin()].name;
  return streams.size() == 1 ? first
                             : fmt::format("{} and {}", first, Counted(streams.size() - 1, "other window"));
}

}  // namespace

FindingText TextOf(const Trace& trace, const Explanation& explanation, const Finding& finding) {
  const Cause& worst = explanation.CauseOf(finding);
  const size_t count = finding.late.size();
  const std::string reason = ReasonOf(trace, worst);
  return {fmt::format("{}{} {} late{}.", Counted(count, "frame"), OfStreams(explanation, finding),
                      count == 1 ? "was" : "were",
                      reason.empty() ? ", and the trace does not show why" : " because " + reason),
          fmt::format("{}{}.{}", count == 1 ? "" : "In the worst: ", TextOf(trace, worst),
                      OtherCallers(explanation, finding)),
          AdviceOn(trace, worst)};
}

}  // namespace stallscope
