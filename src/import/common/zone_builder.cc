#include "import/common/zone_builder.h"

#include <fmt/core.h>

#include <atomic>
#include <numeric>

#include "base/parallel.h"

namespace stallscope {
namespace {

// A stable sort by a key below `keys`, with four bytes a zone beside them. Gives where each key's zones end.
template <typename KeyOf>
std::vector<uint32_t> GroupZones(std::span<Zone> zones, size_t keys, KeyOf key_of) {
  std::vector<uint32_t> next(keys);
  for (const Zone& zone : zones) ++next[key_of(zone)];
  std::exclusive_scan(next.begin(), next.end(), next.begin(), uint32_t{0});
  std::vector<uint32_t> places(zones.size());
  for (size_t i = 0; i < zones.size(); ++i) places[i] = next[key_of(zones[i])]++;
  // Each swap puts one zone in its place. Following a cycle to its end would wait for one cache miss after
  // another.
  constexpr size_t kWindow = 1024;
  for (size_t first = 0; first < zones.size(); first += kWindow) {
    for (bool swapped = true; std::exchange(swapped, false);) {
      for (size_t i = first; i < std::min(first + kWindow, zones.size()); ++i) {
        const uint32_t place = places[i];
        if (place == i) continue;
        std::swap(zones[i], zones[place]);
        std::swap(places[i], places[place]);
        swapped = true;
      }
    }
  }
  return next;
}

// For a zone that overlaps the innermost without nesting: a level that has come free below whatever holds it.
// Otherwise a row of zones that each overlap the next would sink without end.
size_t FindFreeLevel(const std::vector<Time>& level_ends, TimeRange range) {
  size_t free = level_ends.size();
  for (size_t level = free; level > 0 && level_ends[level - 1] < range.end; --level) {
    if (level_ends[level - 1] <= range.start) free = level - 1;
  }
  return free;
}

// Of one thread. Gives how many overlap another.
size_t LayOutZones(std::span<Zone> zones) {
  // Outer before inner. A zone whose begin is missing began before any other that starts with it.
  const auto is_before = [](const Zone& a, const Zone& b) {
    if (a.range.start != b.range.start) return a.range.start < b.range.start;
    return std::pair(a.begin_missing, a.range.end) > std::pair(b.begin_missing, b.range.end);
  };
  if (!std::ranges::is_sorted(zones, is_before)) std::ranges::stable_sort(zones, is_before);
  std::vector<Time> level_ends;
  size_t overlaps = 0;
  size_t levels = 0;
  for (Zone& zone : zones) {
    while (!level_ends.empty() && level_ends.back() <= zone.range.start) level_ends.pop_back();
    const bool overlaps_one = !level_ends.empty() && level_ends.back() < zone.range.end && !zone.partial();
    overlaps += overlaps_one ? 1 : 0;
    zone.depth =
        static_cast<uint16_t>(overlaps_one ? FindFreeLevel(level_ends, zone.range) : level_ends.size());
    levels = std::max<size_t>(levels, zone.depth + 1);
    if (zone.depth < level_ends.size()) {
      level_ends[zone.depth] = zone.range.end;
    } else if (zone.depth < kMaxZoneDepth) {
      level_ends.push_back(zone.range.end);
    }
  }
  GroupZones(zones, levels, [](const Zone& zone) { return zone.depth; });
  return overlaps;
}

}  // namespace

size_t ZoneBuilder::Open(ThreadId thread, Time ts, StringId name) {
  zones_.push_back({.range = {ts, kMaxTime}, .thread = thread, .name = name, .end_missing = true});
  return zones_.size() - 1;
}

size_t ZoneBuilder::CloseWithoutBegin(ThreadId thread, Time ts, std::string_view name) {
  const auto lost = lost_until_.find(trace_.ProcessOf(thread, ts));
  const Time earliest = lost == lost_until_.end() ? kNoTime : lost->second;
  zones_.push_back({.range = {earliest, ts},
                    .thread = thread,
                    .name = trace_.strings.Intern(name),
                    .begin_missing = true});
  return zones_.size() - 1;
}

void ZoneBuilder::Begin(ThreadId thread, Time ts, StringId name) {
  open_[thread].push_back(Open(thread, ts, name));
}

void ZoneBuilder::End(ThreadId thread, Time ts) {
  std::vector<size_t>& open = open_[thread];
  if (open.empty()) {
    CloseWithoutBegin(thread, ts, {});
    return;
  }
  Zone& zone = zones_[open.back()];
  open.pop_back();
  zone.range.end = std::max(ts, zone.range.start);
  zone.end_missing = false;
}

void ZoneBuilder::BeginKeyed(const std::string& key, ThreadId thread, Time ts, std::string_view name,
                             bool async) {
  if (async) async_.push_back(zones_.size());
  open_by_key_[key].push_back({Open(thread, ts, trace_.strings.Intern(name)), async});
}

void ZoneBuilder::EndKeyed(const std::string& key, ThreadId thread, Time ts, std::string_view name,
                           bool async) {
  const auto open = open_by_key_.find(key);
  if (open == open_by_key_.end()) {
    const size_t zone = CloseWithoutBegin(thread, ts, name);
    if (async) async_.push_back(zone);
    return;
  }
  const Keyed begun = open->second.back();
  open->second.pop_back();
  if (open->second.empty()) open_by_key_.erase(open);
  Zone& zone = zones_[begun.zone];
  zone.range.end = std::max(ts, zone.range.start);
  zone.end_missing = false;
  if (zone.thread != thread && !begun.async) async_.push_back(begun.zone);
}

void ZoneBuilder::Add(ThreadId thread, TimeRange range, std::string_view name) {
  zones_.push_back({.range = range, .thread = thread, .name = trace_.strings.Intern(name)});
}

void ZoneBuilder::AddAsync(const Zone& zone) {
  async_.push_back(zones_.size());
  zones_.push_back(zone);
}

void ZoneBuilder::AddMark(ThreadId thread, Time ts, std::string_view name) {
  trace_.marks.push_back({ts, thread, trace_.strings.Intern(name)});
}

void ZoneBuilder::AddCounter(ProcessId process, Time ts, std::string_view name, double value) {
  trace_.counters.push_back({ts, value, trace_.strings.Intern(name), process});
}

void ZoneBuilder::LoseTrack(ProcessId process, TimeRange lost) {
  lost_until_[process] = lost.end;
  std::erase_if(open_, [&](const auto& entry) {
    const bool is_its = trace_.ProcessOf(entry.first, lost.end) == process;
    if (is_its)
      std::ranges::for_each(entry.second, [&](size_t zone) { zones_[zone].range.end = lost.start; });
    return is_its || entry.second.empty();
  });
}

std::vector<Zone> ZoneBuilder::SampleAfter(size_t count) const {
  constexpr size_t kMostSampled = 2000;
  std::vector<Zone> sample;
  std::vector<size_t> async = async_;
  std::ranges::sort(async);
  for (size_t zone = count; zone < zones_.size(); zone += (zones_.size() - count) / kMostSampled + 1) {
    if (!std::ranges::binary_search(async, zone)) sample.push_back(zones_[zone]);
  }
  return sample;
}

// A thread cannot have logged on a CPU that lost events while it was running on another.
bool ZoneBuilder::MayHaveLostEvents(const Zone& zone) const {
  const Scheduling& scheduling = trace_.scheduling;
  if (!OverlapsAny(scheduling.gaps, zone.range)) return false;
  for (auto gap = FirstEndingAfter(scheduling.gaps, zone.range.start);
       gap != scheduling.gaps.end() && gap->start < zone.range.end; ++gap) {
    const TimeRange lost = gap->ClippedTo(zone.range);
    const size_t runs = scheduling.RunsThrough(zone.thread, lost.start);
    if (runs == 0) return true;
    const Run run = scheduling.RunOf(zone.thread, runs - 1);
    if (run.broken || run.range.end < lost.end || OverlapsAny(scheduling.cpus[run.cpu].gaps, lost))
      return true;
  }
  return false;
}

void ZoneBuilder::CompleteEdges() {
  const TimeRange whole = trace_.info.range;
  const std::vector<TimeRange>& gaps = trace_.scheduling.gaps;
  for (Zone& zone : zones_) {
    const Thread unknown;
    const Thread& thread = zone.thread == kNone<ThreadId> ? unknown : trace_.threads[zone.thread];
    if (zone.end_missing)
      zone.range.end = std::max(
          zone.range.start,
          std::min(zone.range.end, thread.end == kNoTime ? whole.end : std::min(thread.end, whole.end)));
    if (zone.begin_missing) {
      // The latest loss is the likeliest place for the begin.
      const auto later_gap = FirstEndingAfter(gaps, zone.range.end);
      const Time edge = later_gap == gaps.begin() ? whole.start : std::prev(later_gap)->end;
      zone.range.start = std::min(zone.range.end, std::max({edge, thread.start, zone.range.start}));
    }
    zone.spans_loss = zone.thread != kNone<ThreadId> && MayHaveLostEvents(zone);
  }
}

void ZoneBuilder::AssignDepths() {
  const std::vector<uint32_t> ends =
      GroupZones(zones_, trace_.threads.size(), [](const Zone& zone) { return Index(zone.thread); });
  std::atomic<size_t> overlaps = 0;
  ParallelFor(ends.size(), [&](size_t thread) {
    const size_t first = thread == 0 ? 0 : ends[thread - 1];
    overlaps += LayOutZones(std::span(zones_).subspan(first, ends[thread] - first));
  });
  trace_.problems.Add("overlapping_zones",
                      "zones of one thread overlap without nesting; each keeps its length", overlaps);
  const size_t too_deep = std::erase_if(zones_, [](const Zone& zone) { return zone.depth == kMaxZoneDepth; });
  trace_.problems.Add("zones_too_deep",
                      fmt::format("zones nested deeper than {} are left out", kMaxZoneDepth), too_deep);
}

void ZoneBuilder::Finish() {
  CompleteEdges();
  for (const size_t index : async_) {
    trace_.async_zones.push_back(zones_[index]);
    zones_[index].thread = kNone<ThreadId>;
  }
  std::erase_if(zones_, [](const Zone& zone) { return zone.thread == kNone<ThreadId>; });
  AssignDepths();

  Zones& zones = trace_.zones;
  zones.all = Table<ZoneId, Zone>(std::move(zones_));
  zones.levels.resize(trace_.threads.size());
  for (const Zone& zone : zones.all) {
    std::vector<std::span<const Zone>>& levels = zones.levels[Index(zone.thread)];
    if (zone.depth >= levels.size()) levels.resize(zone.depth + 1, {&zone, 0});
    levels.back() = {levels.back().data(), levels.back().size() + 1};
  }
  SortRuns(trace_.marks, &Mark::ts);
  SortRuns(trace_.counters, &CounterValue::ts);
}

}  // namespace stallscope
