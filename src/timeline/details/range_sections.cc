// Where the time of a zone or of a selected range went.
#include <fmt/core.h>

#include <map>

#include "analysis/spans/frame_name.h"
#include "base/text.h"
#include "report/words.h"
#include "timeline/details/sections.h"

namespace stallscope::details {
namespace {

using timeline::Item;
using timeline::LaneKind;

constexpr size_t kMostRanked = 5;

struct Ranked {
  Duration time = 0;
  Text text;
};

Section RankedSection(std::string heading, std::vector<Ranked> all) {
  std::erase_if(all, [](const Ranked& each) { return each.time <= 0; });
  std::ranges::stable_sort(all, std::greater(), &Ranked::time);
  all.resize(std::min(all.size(), kMostRanked));
  Section section{std::move(heading), Section::Kind::kTable};
  for (const Ranked& each : all) section.rows.push_back({Text(FormatDuration(each.time)), each.text});
  return section;
}

// Zones of one name, added up. The link is to the longest.
class ZoneSums {
 public:
  explicit ZoneSums(const Trace& trace) : trace_(trace) {}

  void Add(std::span<const Zone> level, TimeRange range) {
    for (auto zone = std::ranges::upper_bound(level, range.start, {},
                                              [](const Zone& each) { return each.range.end; });
         zone != level.end() && zone->range.start < range.end; ++zone) {
      Sum& sum = by_name_[zone->name];
      const Duration time = zone->range.ClippedTo(range).length();
      sum.time += time;
      total_ += time;
      if (sum.count++ == 0 || zone->range.length() > sum.longest->range.length()) sum.longest = &*zone;
    }
  }

  Duration total() const { return total_; }
  std::vector<Ranked> Rank() const {
    std::vector<Ranked> all;
    for (const auto& [name, sum] : by_name_) {
      Text text(name == StringId::kEmpty ? "A zone without a name" : trace_.strings[name],
                SpotOfZone(trace_, trace_.zones.all.IdOf(*sum.longest)));
      all.push_back({sum.time, text.Add(sum.count > 1 ? ", " + Counted(sum.count, "time") : "")});
    }
    return all;
  }

 private:
  struct Sum {
    Duration time = 0;
    size_t count = 0;
    const Zone* longest = nullptr;
  };

  const Trace& trace_;
  std::map<StringId, Sum> by_name_;
  Duration total_ = 0;
};

void CompareWithNamesakes(const Trace& trace, const Zone& zone, Description& description) {
  constexpr size_t kFewestForUsual = 3;
  std::vector<const Zone*> all;
  for (const std::span<const Zone> level : trace.zones.LevelsOf(zone.thread)) {
    for (const Zone& other : level) {
      if (other.name == zone.name && !other.partial()) all.push_back(&other);
    }
  }
  if (all.size() < kFewestForUsual) return;
  const auto length = [](const Zone* each) { return each->range.length(); };
  const auto middle = all.begin() + std::ssize(all) / 2;
  std::ranges::nth_element(all, middle, {}, length);
  description.AddFact(fmt::format("Median of {} on this thread", FormatCount(all.size())),
                      Text(FormatDuration(length(*middle))));
  const Zone* longest = std::ranges::max(all, {}, length);
  description.AddFact("Longest", length(longest) <= length(&zone)
                                     ? Text("this one")
                                     : Text(FormatDuration(length(longest)),
                                            SpotOfZone(trace, trace.zones.all.IdOf(*longest))));
}

Section ListLateFrames(const timeline::View& view, TimeRange range) {
  if (!view.chart()) return {};
  const Frames& frames = view.chart()->frames;
  std::vector<Ranked> late;
  for (size_t number = 0; number < frames.all.size(); ++number) {
    const Frame& frame = frames.all[number];
    if (frame.is_late() && frame.range.Overlaps(range))
      late.push_back(
          {frame.range.length(), Text(FrameName(view.trace(), frames, number), FrameNumber{number})});
  }
  return RankedSection("Late in this range", std::move(late));
}

}  // namespace

void AddZoneContext(const Trace& trace, ZoneId id, Description& description) {
  const Zone& zone = trace.zones.all[id];
  const auto& levels = trace.zones.LevelsOf(zone.thread);
  if (zone.depth > 0) {
    const std::span<const Zone> outer = levels[zone.depth - 1];
    const auto after = std::ranges::upper_bound(outer, zone.range.start, {},
                                                [](const Zone& each) { return each.range.start; });
    if (after != outer.begin()) {
      const ZoneId parent = trace.zones.all.IdOf(*std::prev(after));
      description.AddFact("Inside", Text(std::string(trace.ZoneName(parent)), SpotOfZone(trace, parent)));
    }
  }
  CompareWithNamesakes(trace, zone, description);
  if (zone.depth + size_t{1} >= levels.size()) return;
  ZoneSums inner(trace);
  inner.Add(levels[zone.depth + 1], zone.range);
  if (inner.total() == 0) return;
  std::vector<Ranked> parts = inner.Rank();
  parts.push_back({zone.range.length() - inner.total(), Text("outside its inner zones")});
  description.Add(RankedSection("Zones inside it", std::move(parts)));
}

void AddMeanwhile(const timeline::View& view, ThreadId thread, TimeRange range, Description& description) {
  const Trace& trace = view.trace();
  const ProcessId process = trace.threads[thread].process;
  if (process == kNone<ProcessId>) return;
  std::vector<Ranked> threads;
  for (const timeline::Area& area : view.timeline().areas) {
    for (const timeline::Lane& lane : area.lanes) {
      const auto other = static_cast<ThreadId>(lane.id);
      if (lane.kind != LaneKind::kThread || trace.threads[other].process != process) continue;
      const timeline::Track& runs = lane.TrackOf(Item::kRun);
      const Duration time = runs.BusyWithin(range);
      if (time > 0)
        threads.push_back({time, Text(ShortThreadLabel(trace, other, range.end),
                                      SpotOfRun(trace, other, runs.IdOf(runs.Longest(runs.Within(range)))))});
    }
  }
  description.Add(RankedSection("Who ran meanwhile in its process", std::move(threads)));
}

void DescribeRange(const timeline::View& view, TimeRange range, bool is_folded, Description& description) {
  const Trace& trace = view.trace();
  description.title = fmt::format("{} selected", FormatDuration(range.length()));
  description.AddFact("From", Text(TimeOf(trace, range.start)));
  description.AddFact("To", Text(TimeOf(trace, range.end)));
  description.actions.push_back({"Zoom", range});
  std::vector<Ranked> threads;
  std::vector<Ranked> queues;
  ZoneSums zones(trace);
  std::pair<Duration, ThreadId> busiest{0, kNone<ThreadId>};
  for (const timeline::Area& area : view.timeline().areas) {
    for (const timeline::Lane& lane : area.lanes) {
      if (lane.kind == LaneKind::kHardwareQueue)
        queues.push_back({lane.TrackOf(Item::kQuantum).BusyWithin(range), Text(lane.label)});
      if (lane.kind != LaneKind::kThread) continue;
      const auto thread = static_cast<ThreadId>(lane.id);
      if (const auto& levels = trace.zones.LevelsOf(thread); !levels.empty())
        zones.Add(levels.front(), range);
      const Duration time = lane.TrackOf(Item::kRun).BusyWithin(range);
      if (time == 0) continue;
      threads.push_back({time, Text(ThreadLabel(trace, thread, range.end), SpotOfThread(thread, range))});
      busiest = std::max(busiest, {time, thread});
    }
  }
  description.Add(RankedSection("Threads that ran most", std::move(threads)));
  description.Add(ListLateFrames(view, range));
  if (busiest.first > 0) {
    Section stack = HeaviestStack(trace, SamplesOf(trace, busiest.second, range), is_folded);
    stack.heading += " of " + trace.ThreadName(busiest.second, range.end);
    description.Add(std::move(stack));
  }
  description.Add(RankedSection("Outermost zones", zones.Rank()));
  description.Add(RankedSection("GPU time", std::move(queues)));
  if (description.sections.empty())
    description.Note("The trace shows no run, zone or GPU work in this range.");
}

}  // namespace stallscope::details
