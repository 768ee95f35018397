// Keeps GPUView's static area in place in a low window.
#include <cmath>
#include <numeric>

#include "timeline/layout.h"

namespace stallscope::timeline {
namespace {

constexpr float kLowestQueue = 5;  // Only its tooltip names it then.
constexpr float kLowestBusyQueue = 24;
constexpr float kLowestFrames = 14;
constexpr float kLowestSeries = 24;

bool IsQueue(const Lane& lane) {
  return lane.kind == LaneKind::kHardwareQueue || lane.kind == LaneKind::kFlipQueue;
}

// Over the whole trace, so that zooming moves no lane.
bool IsBusyQueue(const View& view, const Lane& lane) {
  return lane.TrackOf(Item::kQuantum).BusyWithin(kAllTime) >= view.Whole().length() / 20;
}

// The least height at each step of the squeeze.
float LeastHeightOf(const View& view, const Placed& place, int step) {
  float least = place.box.height();
  if (place.lane == nullptr) return least;
  if (place.lane->kind == LaneKind::kFrames) least = step == 0 ? kLowestFrames : kLineHeight;
  if (place.lane->kind == LaneKind::kChart) least = kLowestSeries;
  if (IsQueue(*place.lane)) {
    const bool is_busy = IsBusyQueue(view, *place.lane);
    const float steps[] = {is_busy ? kLowestBusyQueue : kLineHeight + 2,
                           is_busy ? kLineHeight + 4 : kLineHeight, is_busy ? kLineHeight : kLowestQueue,
                           kLowestQueue};
    least = steps[step];
  }
  return std::min(least, place.box.height());
}

float FixedHeightOf(const std::vector<Placed>& places) {
  return std::accumulate(places.begin(), places.end(), 0.0F, [](float sum, const Placed& place) {
    return sum + (place.scrolls ? 0 : place.box.height());
  });
}

// Each lane gives up the same share of what it can spare.
void Shrink(const View& view, std::vector<Placed>& places, float room, int step) {
  const float excess = FixedHeightOf(places) - room;
  const auto spare_of = [&](const Placed& place) {
    return place.scrolls ? 0 : place.box.height() - LeastHeightOf(view, place, step);
  };
  float spare = 0;
  for (const Placed& place : places) spare += spare_of(place);
  if (excess <= 0 || spare <= 0) return;
  for (Placed& place : places)
    place.box.bottom -= std::ceil(spare_of(place) * std::min(1.0F, excess / spare));
}

// Charts go before older paths, those before the newest, and the queues last.
int ClaimOf(const View& view, const Placed& place) {
  if (place.path != nullptr) return place.path == view.paths().back().get() ? 2 : 1;
  return !place.area->lanes.empty() && place.area->lanes.front().kind == LaneKind::kChart ? 0 : 3;
}

void LetScroll(const View& view, std::vector<Placed>& places, float most, int highest_claim, int step) {
  float least = 0;
  for (const Placed& place : places) least += place.scrolls ? 0 : LeastHeightOf(view, place, step);
  for (int claim = 0; claim <= highest_claim; ++claim) {
    for (auto place = places.rbegin(); place != places.rend() && least > most; ++place) {
      if (place->scrolls || ClaimOf(view, *place) != claim) continue;
      place->scrolls = true;
      least -= LeastHeightOf(view, *place, step);
    }
  }
}

}  // namespace

void SqueezeFixedPart(const View& view, std::vector<Placed>& fixed, float room, float most) {
  if (FixedHeightOf(fixed) <= room) return;
  LetScroll(view, fixed, most, 1, 1);
  LetScroll(view, fixed, most, 3, 3);
  // A queue loses its label only if the threads would otherwise have next to no room.
  for (int step = 0; step <= 3; ++step) Shrink(view, fixed, step <= 1 ? room : most, step);
}

}  // namespace stallscope::timeline
