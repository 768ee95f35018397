#include "report/unexplained_text.h"

#include <fmt/core.h>

#include <map>

#include "analysis/basics/statistics.h"
#include "analysis/causes/thresholds.h"
#include "analysis/causes/unexplained.h"
#include "base/text.h"
#include "report/cause_text.h"

namespace stallscope {
namespace {

std::string TellOfPause(const Trace& trace, const Cause& cause, const GraphicsPause& pause) {
  return fmt::format("{} {} for {}", NameIn(trace, cause, cause.longest.walked),
                     pause.is_in_present ? "was inside a call to present" : "made no graphics call",
                     FormatDuration(pause.range.length()));
}

double IdleShareOf(const GraphicsPause& pause) {
  return 1 - Ratio(pause.gpu_time.value_or(0), pause.range.length());
}

std::string TellOfCommonestThread(const Trace& trace, const Explanation& explanation,
                                  const Finding& finding) {
  std::map<ThreadId, size_t> counts;
  for (const size_t late : finding.late) {
    const Cause& cause = explanation.late_frames[late].causes.front();
    if (IsUnexplained(cause) && cause.longest.walked != kNone<ThreadId>) ++counts[cause.longest.walked];
  }
  if (counts.size() < 2) return {};
  const auto [thread, count] =
      *std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; });
  if (count < 2) return {};
  return fmt::format(" In {} of the {}, the time that is not explained passed in {}.", FormatCount(count),
                     FormatCount(finding.late.size()), NameIn(trace, explanation.CauseOf(finding), thread));
}

}  // namespace

std::string BriefOnUnexplained(const Trace& trace, const Cause& cause) {
  const std::optional<GraphicsPause> pause = FindGraphicsPause(trace, cause);
  if (!pause) return {};
  std::string text = TellOfPause(trace, cause, *pause);
  if (!pause->gpu_time) return text;
  return fmt::format("{} while the GPU was mostly {}", text,
                     IdleShareOf(*pause) > threshold::kMostOf ? "idle" : "busy");
}

std::string TellOfUnexplained(const Trace& trace, const Explanation& explanation, const Finding& finding) {
  const Cause& cause = explanation.CauseOf(finding);
  if (!IsUnexplained(cause)) return {};
  std::string text;
  if (const std::optional<GraphicsPause> pause = FindGraphicsPause(trace, cause)) {
    text = fmt::format(" It does show that {}{}.", TellOfPause(trace, cause, *pause),
                       pause->is_in_present ? "" : ": it submitted no work and presented nothing");
    if (pause->gpu_time)
      text += fmt::format(" The GPU was idle for {:.0f}% of that time.", 100 * IdleShareOf(*pause));
  }
  return text + TellOfCommonestThread(trace, explanation, finding);
}

}  // namespace stallscope
