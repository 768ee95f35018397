// Zones as frames: those of the name that the user gave, or of a guess.
#include <fmt/core.h>

#include <map>

#include "analysis/basics/names.h"
#include "analysis/basics/zone_names.h"
#include "analysis/spans/sources.h"

namespace stallscope::spans {
namespace {

// Of the outermost zones that repeat, one that is called a frame, or else the one that takes the most time.
std::optional<StringId> GuessZone(const Trace& trace, const std::set<ProcessId>& only) {
  std::map<StringId, std::pair<size_t, Duration>> totals;
  for (const Zone& zone : trace.zones.all) {
    if (zone.depth > 1 || zone.name == StringId::kEmpty || zone.partial()) continue;
    if (!only.empty() && !only.contains(trace.ProcessOf(zone.thread, zone.range.start))) continue;
    auto& [count, time] = totals[zone.name];
    ++count;
    time = CappedSum(time, zone.range.length());
  }
  // What the program itself calls a frame is one, even if it hung after a few.
  std::erase_if(totals, [&](const auto& entry) {
    const bool is_called_so = std::ranges::count(trace.zones.frame_names, entry.first) > 0 ||
                              EqualIgnoringCase(trace.strings[entry.first], "frame");
    return entry.second.first < (is_called_so ? kFewestToJudge - 1 : kFewestFrames);
  });
  if (totals.empty()) return std::nullopt;
  return std::ranges::max_element(totals, {},
                                  [&](const auto& entry) {
                                    return std::pair(Mentions(trace.strings[entry.first], {"frame"}),
                                                     entry.second.second);
                                  })
      ->first;
}

}  // namespace

void AddZones(Search& search, std::string_view name, const std::set<ProcessId>& only) {
  const std::set<StringId> names = ZoneNamesLike(search.trace, name);
  std::map<ProcessId, uint32_t> streams;
  for (const Zone& zone : search.trace.zones.all) {
    if (!names.contains(zone.name)) continue;
    const ProcessId process = search.trace.ProcessOf(zone.thread, zone.range.start);
    if (!only.empty() && !only.contains(process)) continue;
    const auto [stream, is_new] = streams.try_emplace(process, search.frames.streams.size());
    if (is_new)
      search.AddStream(FrameStream::Source::kZones,
                       fmt::format("{} in {}", name, search.OwnerName(zone.thread, zone.range.start)),
                       process);
    search.frames.all.push_back(
        {.range = zone.range,
         .stream = stream->second,
         .thread = zone.thread,
         .zone = search.trace.zones.all.IdOf(zone),
         .status = zone.partial() ? Frame::Status::kPartial : Frame::Status::kOnTime});
  }
}

void AddNamedZones(Search& search) { AddZones(search, *search.options.zone); }

// Other programs' zones of that name count too, unless something else gave frames.
void GuessTargetsZones(Search& search) {
  const std::optional<StringId> name = GuessZone(search.trace, search.target);
  if (!name) return;
  AddZones(search, search.trace.strings[*name],
           search.frames.all.empty() ? std::set<ProcessId>() : search.target);
  search.frames.guessed = true;
}

void GuessZones(Search& search) {
  search.frames.guessed = true;
  if (const std::optional<StringId> name = GuessZone(search.trace, {}))
    AddZones(search, search.trace.strings[*name]);
}

}  // namespace stallscope::spans
