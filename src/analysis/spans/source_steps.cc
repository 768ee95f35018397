// The steps of a loop that a profiler marked, or that runs on CUDA's streams.
#include <map>

#include "analysis/basics/names.h"
#include "analysis/basics/statistics.h"
#include "analysis/basics/zone_names.h"
#include "analysis/spans/sources.h"
#include "model/handovers.h"

namespace stallscope::spans {
namespace {

// The name, without its number, of the zones that seem to be the steps of a loop on CUDA's streams.
std::optional<std::string> GuessStepZone(const Trace& trace) {
  std::map<std::string_view, std::pair<Duration, size_t>> totals;
  for (const Zone& zone : trace.zones.all) {
    if (zone.depth > 1 || zone.partial() || trace.handovers.StallsOf(zone.thread) == nullptr) continue;
    auto& [time, count] = totals[StemOf(trace.strings[zone.name])];
    time = CappedSum(time, zone.range.length());
    ++count;
  }
  std::erase_if(totals, [&](const auto& entry) {
    return entry.second.second < 2 || entry.second.first < Scaled(trace.info.range.length(), kShareOfSteps) ||
           !Mentions(entry.first, {"step", "iter", "batch", "frame"});
  });
  if (totals.empty()) return std::nullopt;
  return std::string(
      std::ranges::max_element(totals, {}, [](const auto& entry) { return entry.second; })->first);
}

}  // namespace

// A framework's operators repeat too, and its machine may have a display; neither makes its frames.
void AddSteps(Search& search) {
  constexpr const char* kPyTorchStep = "ProfilerStep";
  const Trace& trace = search.trace;
  const bool has_steps = !ZoneNamesLike(trace, kPyTorchStep).empty();
  if (trace.handovers.jobs.empty() && !(trace.gpu.presents.empty() && has_steps)) return;
  if (const std::optional<std::string> step = has_steps ? kPyTorchStep : GuessStepZone(trace))
    AddZones(search, *step);
  search.is_settled = !search.frames.all.empty() || trace.gpu.presents.empty();
  search.frames.guessed = search.is_settled && !has_steps;
}

}  // namespace stallscope::spans
