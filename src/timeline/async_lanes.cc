// Zones that belong to no thread's nesting, in lanes of their process.
#include <fmt/core.h>

#include <map>

#include "base/text.h"
#include "timeline/lanes.h"

namespace stallscope::timeline {
namespace {

constexpr size_t kMostNamedLanes = 6;
constexpr size_t kMostAsyncRows = 64;

// Each zone takes the first row that is free, so one that lies inside another is below it.
Lane AsyncLane(const Trace& trace, std::string label, std::vector<uint32_t> zones) {
  std::ranges::stable_sort(zones, {}, [&](uint32_t index) {
    const TimeRange range = trace.async_zones[index].range;
    return std::pair(range.start, -range.end);
  });
  Lane lane{Lane::Kind::kAsync, zones.front(), std::move(label)};
  std::vector<Time> ends;
  std::vector<Track> rows;
  size_t left_out = 0;
  for (const uint32_t index : zones) {
    const TimeRange range = trace.async_zones[index].range;
    const size_t row =
        std::ranges::find_if(ends, [&](Time end) { return end <= range.start; }) - ends.begin();
    if (row == kMostAsyncRows) {
      ++left_out;
      continue;
    }
    ends.resize(std::max(ends.size(), row + 1));
    rows.resize(ends.size());
    ends[row] = range.end;
    rows[row].Add(range, index);
  }
  for (size_t row = 0; row < rows.size(); ++row) lane.Add(Item::kAsyncZone, row, std::move(rows[row]));
  if (left_out > 0) lane.detail = fmt::format("{} more do not fit", FormatCount(left_out));
  return lane;
}

}  // namespace

std::vector<std::pair<ProcessId, Lane>> BuildAsyncLanes(const Trace& trace) {
  std::map<ProcessId, std::map<StringId, std::vector<uint32_t>>> groups;
  for (uint32_t index = 0; index < trace.async_zones.size(); ++index) {
    const Zone& zone = trace.async_zones[index];
    groups[trace.ProcessOf(zone.thread, zone.range.start)][zone.name].push_back(index);
  }
  std::vector<std::pair<ProcessId, Lane>> lanes;
  for (auto& [process, by_name] : groups) {
    std::vector<std::pair<StringId, std::vector<uint32_t>>> names(by_name.begin(), by_name.end());
    std::ranges::stable_sort(names, std::greater(), [](const auto& name) { return name.second.size(); });
    std::vector<uint32_t> others;
    size_t named = 0;
    for (auto& [name, zones] : names) {
      if (named == kMostNamedLanes || zones.size() == 1 || name == StringId::kEmpty) {
        others.insert(others.end(), zones.begin(), zones.end());
        continue;
      }
      ++named;
      lanes.emplace_back(process, AsyncLane(trace, trace.strings[name].substr(0, 256), std::move(zones)));
    }
    if (!others.empty())
      lanes.emplace_back(
          process, AsyncLane(trace, named == 0 ? "Async zones" : "Other async zones", std::move(others)));
  }
  return lanes;
}

}  // namespace stallscope::timeline
