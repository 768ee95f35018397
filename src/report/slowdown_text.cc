#include "report/slowdown_text.h"

#include <fmt/core.h>

#include "analysis/basics/statistics.h"
#include "report/words.h"

namespace stallscope {

std::string DescribeSlowdowns(const Trace& trace, std::span<const Slowdown> slowdowns) {
  const Slowdown& worst = *std::ranges::max_element(slowdowns, {}, [](const Slowdown& each) {
    return static_cast<double>(each.during - each.before) * static_cast<double>(each.frames);
  });
  const bool is_rising = worst.at_last - worst.before > 2 * (worst.at_first - worst.before);
  const std::string lengths = is_rising
                                  ? fmt::format("frames grew from {} to {}", FormatDuration(worst.before),
                                                FormatDuration(worst.at_last))
                                  : fmt::format("frames took {}, where those before took {}",
                                                FormatDuration(worst.during), FormatDuration(worst.before));
  const std::string start = SecondsInto(trace, worst.range.start);
  std::string text = worst.lasts
                         ? fmt::format("The pace changed at {} s and did not recover: {}.", start, lengths)
                         : fmt::format("There was a slowdown from {} s to {} s: {}.", start,
                                       SecondsInto(trace, worst.range.end), lengths);
  if (slowdowns.size() == 1) return text;
  return fmt::format("{} There {} {}.", text, slowdowns.size() == 2 ? "was" : "were",
                     Counted(slowdowns.size() - 1, "other slowdown"));
}

std::string DescribeChange(const Trace& trace, const PaceChange& change) {
  return fmt::format(
      "At {} s its pace changed from {} to {} a frame. That is an ordinary pace or another scene, so it is "
      "not "
      "late; a budget of {:.3g} ms shows what grew.",
      SecondsInto(trace, change.ts), FormatDuration(change.before), FormatDuration(change.after),
      Ratio(change.before + change.after, 2 * kMillisecond));
}

}  // namespace stallscope
