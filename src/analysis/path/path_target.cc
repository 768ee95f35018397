#include <fmt/format.h>

#include <map>

#include "analysis/basics/target.h"
#include "analysis/basics/zone_names.h"
#include "analysis/path/critical_path.h"

namespace stallscope {

Error NoSuchZone(const Trace& trace, std::string_view name) {
  if (const Missing* missing = trace.FindMissing(Data::kZones)) {
    return {fmt::format("{}; {}", missing->why, missing->fix)};
  }
  std::map<StringId, Duration> totals;
  for (const Zone& zone : trace.zones.all) {
    if (zone.name != StringId::kEmpty) totals[zone.name] = CappedSum(totals[zone.name], zone.range.length());
  }
  std::vector<std::pair<StringId, Duration>> longest(totals.begin(), totals.end());
  std::ranges::stable_sort(longest, std::greater(), [](const auto& entry) { return entry.second; });
  std::vector<std::string_view> names;
  for (size_t i = 0; i < std::min<size_t>(longest.size(), 8); ++i)
    names.emplace_back(trace.strings[longest[i].first]);
  return {fmt::format("no zone is named \"{}\"; those that take the most time are: {}", name,
                      fmt::join(names, ", "))};
}

PathTarget TargetOf(const Trace& trace, ZoneId zone) {
  return {trace.zones.all[zone].thread, trace.zones.all[zone].range, zone};
}

Result<PathTarget> FindZoneTarget(const Trace& trace, std::string_view name, std::optional<size_t> nth) {
  const std::set<StringId> wanted = ZoneNamesLike(trace, name);
  std::vector<const Zone*> zones;
  for (const Zone& zone : trace.zones.all) {
    if (wanted.contains(zone.name)) zones.push_back(&zone);
  }
  if (zones.empty()) return NoSuchZone(trace, name);
  if (nth && *nth >= zones.size()) {
    return Error{fmt::format("there {} {} named \"{}\", and the first has the number 0",
                             zones.size() == 1 ? "is" : "are",
                             zones.size() == 1 ? "1 zone" : fmt::format("{} zones", zones.size()), name)};
  }
  const std::set<ProcessId> target = nth ? std::set<ProcessId>() : ProcessesOfTarget(trace);
  const auto order = [&](const Zone* zone) {
    const bool is_cut = zone->begin_missing || zone->end_missing;
    return std::tuple(!target.contains(trace.ProcessOf(zone->thread, zone->range.start)), !nth && is_cut,
                      nth ? 0 : -zone->range.length(), zone->range.start, zone);
  };
  const auto chosen = zones.begin() + static_cast<std::ptrdiff_t>(nth.value_or(0));
  std::ranges::nth_element(zones, chosen, {}, order);
  return TargetOf(trace, trace.zones.all.IdOf(**chosen));
}

}  // namespace stallscope
