#include "timeline/search.h"

#include "analysis/code/stack_reader.h"
#include "base/text.h"
#include "model/objects.h"

namespace stallscope::timeline {
namespace {

constexpr size_t kMostMatches = 1'000'000;

// Whether an item goes by the text. It looks at each name and each stack once.
class NameMatcher {
 public:
  NameMatcher(const Trace& trace, std::string_view text) : trace_(trace), text_(text), stacks_(trace) {}

  bool Holds(std::string_view name) const { return ContainsIgnoringCase(name, text_); }

  bool Names(Item item, uint32_t id) {
    switch (item) {
      case Item::kZone:
        return Holds(trace_.zones.all[static_cast<ZoneId>(id)].name);
      case Item::kAsyncZone:
        return Holds(trace_.async_zones[id].name);
      case Item::kMark:
        return Holds(trace_.marks[id].name);
      case Item::kJob:
        return Holds(trace_.gpu.jobs[static_cast<GpuJobId>(id)].label);
      case Item::kCall:
        return Holds(ProfiledFunctionName(trace_, ObjectsOf(trace_).calls[id].function));
      case Item::kSample:
        return Holds(stacks_.Read(trace_.samples[id]));
      case Item::kStackWalk:
        return Holds(stacks_.Read(trace_.stack_walks[id])) || NamesWaitAt(trace_.stack_walks[id]);
      default:
        return false;
    }
  }

  static bool CanName(Item item) {
    return item == Item::kZone || item == Item::kAsyncZone || item == Item::kMark || item == Item::kJob ||
           item == Item::kCall || item == Item::kSample || item == Item::kStackWalk;
  }

 private:
  bool Holds(StringId name) {
    const auto [known, is_new] = names_.try_emplace(name);
    if (is_new) known->second = Holds(trace_.strings[name]);
    return known->second;
  }

  bool Holds(const code::CallChain& chain) {
    const auto [known, is_new] = chains_.try_emplace(&chain);
    if (is_new) {
      known->second = std::ranges::any_of(chain.calls, [this](const code::Routine* call) {
        return Holds(call->name) || Holds(call->module);
      });
    }
    return known->second;
  }

  bool NamesWaitAt(const StackWalk& walk) {
    const auto key = [](const WaitNote& note) { return std::pair(note.thread, note.since); };
    const auto notes = std::ranges::equal_range(trace_.wait_notes, std::pair(walk.thread, walk.ts), {}, key);
    return !notes.empty() && (Holds(notes.front().system_call) || Holds(notes.front().object));
  }

  const Trace& trace_;
  std::string_view text_;
  code::StackReader stacks_;
  std::unordered_map<StringId, bool> names_;
  std::unordered_map<const code::CallChain*, bool> chains_;
};

void AddMatches(const Area& area, const Lane& lane, const Band& band, NameMatcher& matcher,
                std::vector<Match>& matches) {
  bool follows_match = false;
  for (size_t i = 0; i < band.track.size() && matches.size() <= kMostMatches; ++i) {
    const bool matches_text = matcher.Names(band.item, band.track.IdOf(i));
    if (matches_text && follows_match && band.item == Item::kSample) {
      matches.back().range.end = band.track.StartOf(i);
    } else if (matches_text) {
      matches.push_back({&area, &lane, band.item, band.track.IdOf(i), band.track.RangeOf(i)});
    }
    follows_match = matches_text;
  }
}

std::pair<LaneKey, Item> LaneAndItemOf(const Gpu& gpu, ObjectRef ref) {
  if (ref.kind == ObjectRef::Kind::kJob)
    return {{LaneKind::kHardwareQueue, Index(gpu.jobs[ref.As<GpuJobId>()].queue)}, Item::kJob};
  if (ref.kind == ObjectRef::Kind::kFlip)
    return {{LaneKind::kFlipQueue, Index(gpu.flips[ref.As<FlipId>()].display)}, Item::kFlip};
  return {{LaneKind::kContext, Index(gpu.packets[ref.As<GpuPacketId>()].context)}, Item::kPacket};
}

}  // namespace

Matches Search(const Timeline& timeline, std::string_view text, const std::function<bool()>& is_cancelled) {
  NameMatcher matcher(*timeline.trace, text);
  Matches matches;
  std::vector<Match> items;
  for (const Area& area : timeline.areas) {
    if (!area.is_fixed && matcher.Holds(area.title)) matches.all.push_back({&area});
    for (const Lane& lane : area.lanes) {
      if (is_cancelled && is_cancelled()) return {};
      if (lane.kind == Lane::Kind::kThread && matcher.Holds(lane.label))
        matches.all.push_back({&area, &lane});
      for (const Band& band : lane.bands) {
        if (NameMatcher::CanName(band.item)) AddMatches(area, lane, band, matcher, items);
      }
    }
  }
  matches.is_cut = items.size() > kMostMatches;
  items.resize(std::min(items.size(), kMostMatches));
  std::ranges::stable_sort(items, {}, [](const Match& match) { return match.range.start; });
  matches.all.insert(matches.all.end(), items.begin(), items.end());
  return matches;
}

std::optional<size_t> BestMatch(const Matches& matches, TimeRange in_view) {
  if (matches.all.empty()) return std::nullopt;
  const auto merit = [&](const Match& match) {
    return std::tuple(!match.item, match.range.start < in_view.end && match.range.end >= in_view.start,
                      match.range.length());
  };
  return std::ranges::max_element(matches.all, {}, merit) - matches.all.begin();
}

void ShowMatch(const Match& match, View& view) {
  constexpr Duration kLeastShown = 100 * kMicrosecond;
  constexpr float kLeastPixels = 3;
  const auto& [area, lane, item, id, range] = match;
  view.search_match = item ? decltype(view.search_match)() : std::pair(area, lane);
  if (item && IsInstant(*item) && range.empty()) {
    if (!view.range().Contains(range.start)) view.CenterOn(range.start);
  } else if (item &&
             (!view.range().Overlaps(range) || view.XOf(range.end) - view.XOf(range.start) < kLeastPixels)) {
    const Duration margin = std::clamp(range.length(), kLeastShown / 4, kMaxTime / 8) * 4;
    view.Show({range.start - margin, range.end + margin});
  }
  view.BringIntoView(*area, lane);
  view.Select(item ? std::optional(Hit{.place = {area, lane}, .item = item, .id = id, .ts = range.start})
                   : std::nullopt);
}

std::optional<ObjectRef> SelectedObject(const View& view) {
  const std::optional<Hit>& hit = view.selected();
  if (!hit) return std::nullopt;
  if (hit->item == Item::kPacket) return RefOf(static_cast<GpuPacketId>(hit->id));
  if (hit->item == Item::kJob || hit->item == Item::kQuantum) return RefOf(static_cast<GpuJobId>(hit->id));
  return hit->item == Item::kFlip ? std::optional(RefOf(static_cast<FlipId>(hit->id))) : std::nullopt;
}

bool ShowObject(ObjectRef ref, View& view) {
  if (!ref.is_queued()) return false;
  TimeRange life = LifetimeOf(view.trace(), ref);
  if (life.start == kNoTime) life.start = life.end;
  if (life.end == kNoTime) life.end = life.start;
  if (life.start == kNoTime) return false;
  const auto [key, item] = LaneAndItemOf(view.trace().gpu, ref);
  for (const Area& area : view.timeline().areas) {
    for (const Lane& lane : area.lanes) {
      if (LaneKey{lane.kind, lane.id} != key) continue;
      ShowMatch({&area, &lane, item, ref.id, life}, view);
      return true;
    }
  }
  return false;
}

}  // namespace stallscope::timeline
