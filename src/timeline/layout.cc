// In what order the lanes stand, and where.
#include "timeline/layout.h"

#include <cmath>
#include <numeric>

#include "timeline/loads.h"
#include "timeline/opening.h"

namespace stallscope::timeline {
namespace {

// Of the height under the ruler, when the processes need the rest; and the most that it may ever have.
constexpr float kFixedShare = 0.5F;
constexpr float kMostFixedShare = 0.7F;
// In a short list a thread keeps a row of full height for each so many pixels of the view.
constexpr float kPixelsForARow = 130;

bool IsStacked(Item item) {
  return item == Item::kZone || item == Item::kAsyncZone || item == Item::kCall || item == Item::kJob ||
         item == Item::kPacket || item == Item::kFlip;
}

float HeightOf(const std::vector<Placed>& places) {
  return std::accumulate(places.begin(), places.end(), 0.0F,
                         [](float sum, const Placed& place) { return sum + place.box.height(); });
}

// Each process of a build or a pipeline is one, and would otherwise have its name on two lines.
bool IsOneThread(const Trace& trace, const Area& area) {
  if (area.lanes.size() != 1 || area.lanes.front().kind != LaneKind::kThread) return false;
  const auto thread = static_cast<ThreadId>(area.lanes.front().id);
  return trace.TidOf(thread) != kUnknownId && trace.TidOf(thread) == trace.PidOf(thread);
}

// So that one thread's deep zones do not push the next thread out of sight.
void ThinDeepRows(const View& view, std::vector<Placed>& places, float room) {
  // These come last, and may scroll away.
  for (const Placed& place : places) {
    if (IsOfCpus(*place.area) || (place.lane != nullptr && place.lane->kind == LaneKind::kAsync))
      room += place.box.height();
  }
  if (HeightOf(places) <= room) return;
  const auto least = static_cast<size_t>(std::clamp(view.height() / kPixelsForARow, 2.0F, 12.0F));
  size_t deepest = 0;
  const auto keep = [&](size_t full) {
    for (Placed& place : places) {
      if (place.lane == nullptr || place.lane->kind != LaneKind::kThread || view.IsExpanded(*place.lane))
        continue;
      deepest = std::max(deepest, place.rows);
      // Calls in the graphics kernel are brief, and say little until one zooms in on them.
      const size_t kept = full <= least && place.lane->TrackOf(Item::kZone).empty() ? 1 : full;
      place.thin_rows = place.rows > kept + 1 ? place.rows - kept : 0;
      place.box.bottom = NaturalHeightOf(view, place);
    }
    return HeightOf(places) <= room;
  };
  size_t full = least;
  while (keep(full + 1) && full < deepest) ++full;
  keep(full);
}

// The busiest thread's stacks are worth their height in any case. The others' must leave room for all of the
// list's threads, though not for the CPUs under them.
void RationStacks(const View& view, std::vector<Placed>& places, float room) {
  constexpr size_t kAmongTheFirst = 4;
  std::vector<Placed*> wanting;
  size_t kept = 1;
  for (Placed& place : places) {
    if (IsOfCpus(*place.area)) continue;
    room -= place.box.height();
    if (place.lane == nullptr || place.hides_stacks || view.stacks.HeightOf(*place.lane) == 0) continue;
    if (place.rows > 0 || view.IsExpanded(*place.lane) ||
        view.stacks.ModeOf(*place.lane) != StackRows::Mode::kFew) {
      kept = wanting.empty() ? 0 : kept;  // The top thread shows its own already.
    } else {
      wanting.push_back(&place);
    }
  }
  std::ranges::stable_sort(std::span(wanting).first(std::min(wanting.size(), kAmongTheFirst)), std::greater(),
                           [](const Placed* place) { return place->lane->TrackOf(Item::kSample).size(); });
  for (; wanting.size() > kept && room < 0; wanting.pop_back()) {
    Placed& place = *wanting.back();
    place.hides_stacks = true;
    room += view.stacks.HeightOf(*place.lane);
    place.box.bottom = NaturalHeightOf(view, place);
  }
}

void DropHeadings(const View& view, std::vector<Placed>& places) {
  std::erase_if(places,
                [&](const Placed& place) { return place.lane == nullptr && !view.IsFolded(*place.area); });
  for (Placed& place : places) place.is_headless = place.lane != nullptr;
}

std::optional<Placed> FindPinned(const Layout& layout) {
  const auto top = std::ranges::find_if(layout.placed, [&](const Placed& place) {
    return place.scrolls && place.box.bottom > layout.scroll_top;
  });
  if (top == layout.placed.end() || top->is_headless) return std::nullopt;
  if (top->lane == nullptr && top->box.top >= layout.scroll_top) return std::nullopt;
  float end = top->box.bottom;
  for (auto place = top; place != layout.placed.end() && place->area == top->area; ++place)
    end = place->box.bottom;
  const float bottom = std::min(layout.scroll_top + kHeadingHeight, end);
  return Placed{.area = top->area,
                .path = top->path,
                .box = {top->box.left, bottom - kHeadingHeight, top->box.right, bottom},
                .scrolls = true};
}

}  // namespace

const Placed* Layout::Find(LaneKey key) const {
  const auto found = std::ranges::find_if(placed, [&](const Placed& place) {
    return place.lane != nullptr && LaneKey{place.lane->kind, place.lane->id} == key;
  });
  return found == placed.end() ? nullptr : &*found;
}

Placed View::Measure(const Area& area, const Lane& lane) const {
  Placed place{.area = &area, .lane = &lane, .scrolls = !area.is_fixed};
  for (const Band& band : lane.bands) {
    if (IsStacked(band.item) && (!options.fit_heights || band.track.Within(range_).count() > 0))
      place.rows = std::max(place.rows, band.row + 1);
  }
  // Stacks are built only for a lane that is shown, so they must not decide whether it is.
  place.hides_stacks =
      !is_focused_ && spare_.contains(&lane) && !IsExpanded(lane) && stacks.HeightOf(lane) > 0;
  place.box.bottom = NaturalHeightOf(*this, place);
  return place;
}

// Adds the area's heading and lanes, each with only its height.
void View::Place(const Area& area, const PathArea* path, std::vector<Placed>& placed) const {
  std::vector<const Lane*> lanes;
  for (const Lane& lane : area.lanes) {
    if (IsShown(lane)) lanes.push_back(&lane);
  }
  const bool is_note = !area.lanes.empty() && area.lanes.front().kind == LaneKind::kNote;
  const bool shows_empty = level_ == kHighestLevel && !is_focused_ && !area.is_fixed && !is_note;
  if (lanes.empty() && !shows_empty) return;
  const bool is_headless = !lanes.empty() && !IsFolded(area) && IsOneThread(trace(), area);
  if (!is_headless)
    placed.push_back(
        {.area = &area, .path = path, .box = {.bottom = kHeadingHeight}, .scrolls = !area.is_fixed});
  if (IsFolded(area)) return;
  // GPUView has a process's queues and charts above its threads.
  std::ranges::stable_sort(lanes, {}, [&](const Lane* lane) {
    return std::pair(lane->kind == LaneKind::kAsync,
                     lane->kind == LaneKind::kThread ? std::optional(RankOf(*lane)) : std::nullopt);
  });
  for (const Lane* lane : lanes) {
    Placed& place = placed.emplace_back(Measure(area, *lane));
    place.path = path;
    place.is_headless = is_headless;
  }
}

// Those that matter come first. The CPUs and the rest keep their order.
std::vector<Placed> View::PlaceProcesses() const {
  std::vector<std::pair<size_t, const Area*>> areas;
  for (const Area& area : timeline_->areas) {
    if (area.is_fixed) continue;
    size_t rank = SIZE_MAX;
    for (const Lane& lane : area.lanes) rank = std::min(rank, RankOf(lane));
    areas.emplace_back(rank, &area);
  }
  std::ranges::stable_sort(areas, {}, [](const auto& entry) { return entry.first; });
  std::vector<Placed> placed;
  for (const auto& [rank, area] : areas) Place(*area, nullptr, placed);
  return placed;
}

Layout View::Arrange() const {
  Layout layout;
  std::vector<Placed>& placed = layout.placed;
  if (chart_ && !chart_->series.empty()) Place(chart_->area, nullptr, placed);
  // The followed path goes under the frames, out of the way of its arrows.
  if (followed_ != nullptr) Place(followed_->area, followed_, placed);
  for (const Area& area : timeline_->areas) {
    if (area.is_fixed) Place(area, nullptr, placed);
  }
  for (const auto& path : paths_) {
    if (path.get() != followed_) Place(path->area, path.get(), placed);
  }
  const float room = height_ - kRulerHeight;
  std::vector<Placed> processes = PlaceProcesses();
  if (is_focused_ || shows_opening_) {
    ThinDeepRows(*this, processes, room - HeightOf(placed));
    RationStacks(*this, processes, room - std::min(HeightOf(placed), room * kFixedShare));
  }
  const float left_over = room - HeightOf(processes);
  if (HeightOf(placed) > std::max(left_over, height_ < kLowView ? 0 : room * kFixedShare))
    DropHeadings(*this, placed);
  SqueezeFixedPart(*this, placed, std::max(left_over, room * kFixedShare),
                   std::max(left_over, room * kMostFixedShare));
  std::ranges::stable_sort(placed, {}, &Placed::scrolls);
  placed.insert(placed.end(), processes.begin(), processes.end());

  const Box area = plot();
  float y = kRulerHeight;
  layout.scroll_top = y;
  for (Placed& place : placed) {
    const float height = place.box.height();
    const float top = y - (place.scrolls ? scroll_ : 0);
    place.box = {area.left, top, area.right, top + height};
    y += height;
    (place.scrolls ? layout.scroll_height : layout.scroll_top) += height;
  }
  layout.pinned = FindPinned(layout);
  return layout;
}

void View::FillBlankRoom() {
  if (!shows_opening_ || is_focused_ || selected_ || !revealed_.empty() || !expanded_.empty()) return;
  spare_.clear();
  const Layout layout = Arrange();
  float room = height_ - layout.scroll_top - layout.scroll_height;
  std::set<const Area*> shown;
  for (const Placed& place : layout.placed) {
    if (place.thin_rows > 0 || place.hides_stacks) room = 0;  // They have the first claim on it.
    shown.insert(place.area);
  }
  if (room <= 0) return ScrollTo(scroll_);
  std::map<LaneKey, std::pair<const Area*, const Lane*>> candidates;
  for (const LaneKey& key : opening_->spare) candidates.try_emplace(key);
  for (const Area& area : timeline_->areas) {
    for (const Lane& lane : area.lanes) {
      const auto found = candidates.find({lane.kind, lane.id});
      if (found != candidates.end() && !IsShown(lane)) found->second = {&area, &lane};
    }
  }
  for (const LaneKey& key : opening_->spare) {
    const auto [area, lane] = candidates.at(key);
    if (lane == nullptr) continue;
    spare_.insert(lane);
    // A folded process keeps the room of its threads, or folding it would make it vanish.
    const bool needs_heading = !shown.contains(area) && !IsOneThread(trace(), *area);
    const float height = Measure(*area, *lane).box.height() + (needs_heading ? kHeadingHeight : 0);
    if (height > room) {
      spare_.erase(lane);
    } else {
      room -= height;
      shown.insert(area);
    }
  }
  ScrollTo(scroll_);
}

}  // namespace stallscope::timeline
