#include "timeline/search.h"

#include "base/text.h"

namespace stallscope::timeline {
namespace {

using Place = std::pair<const Area*, const Lane*>;

std::pair<LaneKey, Item> LaneAndItemOf(const Gpu& gpu, ObjectRef ref) {
  if (ref.kind == ObjectRef::Kind::kJob)
    return {{LaneKind::kHardwareQueue, Index(gpu.jobs[ref.As<GpuJobId>()].queue)}, Item::kJob};
  if (ref.kind == ObjectRef::Kind::kFlip)
    return {{LaneKind::kFlipQueue, Index(gpu.flips[ref.As<FlipId>()].display)}, Item::kFlip};
  return {{LaneKind::kContext, Index(gpu.packets[ref.As<GpuPacketId>()].context)}, Item::kPacket};
}

}  // namespace

bool FindLabel(const LabelSearch& search, View& view) {
  std::vector<Place> places;
  for (const Area& area : view.timeline().areas) {
    if (area.is_fixed) continue;
    places.emplace_back(&area, nullptr);
    for (const Lane& lane : area.lanes) {
      if (lane.kind == Lane::Kind::kThread || lane.kind == Lane::Kind::kAsync)
        places.emplace_back(&area, &lane);
    }
  }
  if (search.upward) std::ranges::reverse(places);
  if (const auto last = std::ranges::find(places, view.search_match); last != places.end())
    std::ranges::rotate(places, std::next(last));
  const auto match = std::ranges::find_if(places, [&](const Place& place) {
    const auto [area, lane] = place;
    return lane == nullptr ? search.in_processes && ContainsIgnoringCase(area->title, search.text)
                           : search.in_threads && ContainsIgnoringCase(lane->label, search.text);
  });
  view.search_match = match == places.end() ? Place() : *match;
  if (match == places.end()) return false;
  view.BringIntoView(*match->first, match->second);
  return true;
}

std::optional<ObjectRef> SelectedObject(const View& view) {
  const std::optional<Hit>& hit = view.selected();
  if (!hit) return std::nullopt;
  if (hit->item == Item::kPacket) return RefOf(static_cast<GpuPacketId>(hit->id));
  if (hit->item == Item::kJob || hit->item == Item::kQuantum) return RefOf(static_cast<GpuJobId>(hit->id));
  return hit->item == Item::kFlip ? std::optional(RefOf(static_cast<FlipId>(hit->id))) : std::nullopt;
}

bool ShowObject(ObjectRef ref, View& view) {
  constexpr Duration kLeastShown = 100 * kMicrosecond;
  constexpr float kLeastPixels = 3;
  if (!ref.is_queued()) return false;
  TimeRange life = LifetimeOf(view.trace(), ref);
  if (life.start == kNoTime) life.start = life.end;
  if (life.end == kNoTime) life.end = life.start;
  if (life.start == kNoTime) return false;
  const auto [key, item] = LaneAndItemOf(view.trace().gpu, ref);
  for (const Area& area : view.timeline().areas) {
    for (const Lane& lane : area.lanes) {
      if (LaneKey{lane.kind, lane.id} != key) continue;
      if (!view.range().Overlaps(life) || view.XOf(life.end) - view.XOf(life.start) < kLeastPixels) {
        const Duration margin = std::clamp(life.length(), kLeastShown / 4, kMaxTime / 8) * 4;
        view.Show({life.start - margin, life.end + margin});
      }
      view.BringIntoView(area, &lane);
      view.Select(Hit{{&area, &lane}, item, ref.id});
      return true;
    }
  }
  return false;
}

}  // namespace stallscope::timeline
