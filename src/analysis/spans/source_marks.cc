// From one of a thread's marks to its next: those of the name that the user gave, or of a guess.
#include <fmt/core.h>

#include <map>

#include "analysis/basics/names.h"
#include "analysis/basics/statistics.h"
#include "analysis/spans/sources.h"

namespace stallscope::spans {
namespace {

void AddMarks(Search& search, StringId name) {
  struct Last {
    Time ts;
    std::optional<uint32_t> stream;
  };
  std::map<ThreadId, Last> lasts;
  for (const Mark& mark : search.trace.marks) {
    if (mark.name != name || mark.thread == kNone<ThreadId> || mark.thread == ThreadId::kIdle) continue;
    Last& last = lasts.try_emplace(mark.thread, Last{mark.ts}).first->second;
    if (last.ts == mark.ts) continue;
    if (!last.stream)
      last.stream = search.AddStream(
          FrameStream::Source::kMarks,
          fmt::format("{} ({})", search.trace.ThreadName(mark.thread, mark.ts), search.trace.strings[name]),
          search.trace.ProcessOf(mark.thread, mark.ts));
    search.frames.all.push_back(
        {.range = {std::exchange(last.ts, mark.ts), mark.ts}, .stream = *last.stream, .thread = mark.thread});
  }
}

// The steadiest of those that speak of frames or presents.
std::optional<StringId> GuessMark(const Trace& trace, const std::set<ProcessId>& only) {
  std::map<std::pair<StringId, ThreadId>, std::vector<Time>> times;
  for (const Mark& mark : trace.marks) {
    if (only.empty() || only.contains(trace.ProcessOf(mark.thread, mark.ts)))
      times[{mark.name, mark.thread}].push_back(mark.ts);
  }
  std::optional<StringId> best;
  std::pair<bool, double> best_rank;
  for (const auto& [key, each] : times) {
    if (each.size() < kFewestMarks || !Mentions(trace.strings[key.first], {"frame", "present", "swap"}))
      continue;
    const std::vector<Duration> gaps = Gaps(each);
    const double unsteadiness = Ratio(Quantile(gaps, 0.75) - Quantile(gaps, 0.25), Median(gaps));
    const std::pair rank(Mentions(trace.strings[key.first], {"present", "swap"}), -unsteadiness);
    if (unsteadiness < kUnsteadyMarks && (!best || rank > best_rank))
      std::tie(best, best_rank) = std::pair(key.first, rank);
  }
  return best;
}

}  // namespace

void AddNamedMarks(Search& search) {
  if (const std::optional<StringId> name = search.trace.strings.Find(*search.options.zone))
    AddMarks(search, *name);
}

void GuessTargetsMarks(Search& search) {
  const std::optional<StringId> name = GuessMark(search.trace, search.target);
  if (!name) return;
  AddMarks(search, *name);
  search.frames.guessed = true;
}

void GuessMarks(Search& search) {
  search.frames.guessed = true;
  if (const std::optional<StringId> name = GuessMark(search.trace, {})) AddMarks(search, *name);
}

}  // namespace stallscope::spans
