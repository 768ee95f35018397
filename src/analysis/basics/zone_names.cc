#include "analysis/basics/zone_names.h"

namespace stallscope {

std::string_view StemOf(std::string_view name) {
  const size_t digits = name.find_last_not_of("0123456789") + 1;
  if (digits == name.size() || digits == 0) return name;
  return name.substr(0, std::max<size_t>(name.find_last_not_of("#_: ", digits - 1) + 1, 1));
}

std::set<StringId> ZoneNamesLike(const Trace& trace, std::string_view name) {
  const std::optional<StringId> exact = trace.strings.Find(name);
  if (exact && std::ranges::find(trace.zones.all, *exact, &Zone::name) != trace.zones.all.end())
    return {*exact};
  std::vector<bool> seen;
  std::set<StringId> names;
  for (const Zone& zone : trace.zones.all) {
    if (Index(zone.name) >= seen.size()) seen.resize(2 * size_t{Index(zone.name)} + 1);
    if (!seen[Index(zone.name)] && StemOf(trace.strings[zone.name]) == name) names.insert(zone.name);
    seen[Index(zone.name)] = true;
  }
  return names;
}

}  // namespace stallscope
