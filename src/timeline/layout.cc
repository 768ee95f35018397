// Where lanes and their bands are, and what is under the mouse.
#include <cmath>

#include "timeline/view.h"

namespace stallscope::timeline {
namespace {

constexpr float kPadding = 3;
constexpr float kRunHeight = 14;
constexpr float kThreadHeight = 28;  // Marks, runs and stack walks. Zones come below.
constexpr float kZoneHeight = 17;
constexpr float kQuantumHeight = 4;
constexpr float kPathHeight = 48;
constexpr float kCulpritHeight = 19;
constexpr float kOtherChartHeight = 44;
constexpr float kSeriesHeight = 36;
constexpr size_t kMostFocusedZoneRows = 4;
constexpr float kMostFixedShare = 0.62F;

bool IsStacked(Item item) {
  return item == Item::kZone || item == Item::kAsyncZone || item == Item::kCall || item == Item::kJob ||
         item == Item::kPacket || item == Item::kFlip;
}

// Many rows get thinner, so that one lane does not fill the window.
float AsyncRowHeight(size_t rows) {
  return std::clamp(std::floor(12 * kZoneHeight / static_cast<float>(std::max<size_t>(rows, 1))), 3.0F,
                    kZoneHeight);
}

float HeightOf(const View& view, const Lane& lane, size_t rows) {
  const auto stacked = static_cast<float>(rows);
  switch (lane.kind) {
    case Lane::Kind::kHardwareQueue:
      return std::clamp(stacked * 13, 20.0F, 64.0F) + 2 * kPadding + kQuantumHeight + 2;
    case Lane::Kind::kFlipQueue:
    case Lane::Kind::kContext:
      return std::clamp(stacked * 10, 24.0F, 64.0F) + 2 * kPadding;
    case Lane::Kind::kIdle:
      return view.trace().scheduling.cpus.size() > 16 ? 12 : 16;
    case Lane::Kind::kThread:
      return kThreadHeight + (rows == 0 ? 0 : stacked * kZoneHeight + 1);
    case Lane::Kind::kAsync:
      return std::max(stacked * AsyncRowHeight(rows), kZoneHeight) + 2 * kPadding;
    case Lane::Kind::kPath:
      return kPathHeight + (lane.TrackOf(Item::kCulprit).empty() ? 0 : kCulpritHeight);
    case Lane::Kind::kChart:
      return kSeriesHeight;
    case Lane::Kind::kFrames:
      return lane.id == 0 && !view.is_focused() ? view.chart_height : kOtherChartHeight;
    default:
      return 24;
  }
}

}  // namespace

TimeRange RangeOfWait(const Trace& trace, ThreadId thread, size_t number) {
  const Thread& row = trace.threads[thread];
  TimeRange range{row.start == kNoTime ? trace.info.range.start : row.start,
                  row.end == kNoTime ? trace.info.range.end : row.end};
  if (number > 0) range.start = trace.scheduling.RunOf(thread, number - 1).range.end;
  if (number < trace.scheduling.RunCount(thread))
    range.end = trace.scheduling.RunOf(thread, number).range.start;
  return {range.start, std::max(range.start, range.end)};
}

Box Placed::BoxOf(const Band& band) const {
  const auto strip = [&](float top, float height) { return Box{box.left, top, box.right, top + height}; };
  const auto row = static_cast<float>(band.row);
  if (lane->kind == Lane::Kind::kIdle) return strip(box.top + 2, box.height() - 4);
  switch (band.item) {
    case Item::kMark:
      return strip(box.top + 1, 5);
    case Item::kStackWalk:
    case Item::kSample:
      return strip(box.top + 8 + kRunHeight, 2);
    case Item::kZone:
    case Item::kCall:
      return strip(box.top + kThreadHeight - 2 + row * kZoneHeight, kZoneHeight - 1);
    case Item::kAsyncZone:
      return strip(box.top + kPadding + row * AsyncRowHeight(rows), AsyncRowHeight(rows) - 1);
    case Item::kQuantum:
      return strip(box.bottom - kPadding - kQuantumHeight, kQuantumHeight);
    case Item::kJob:
    case Item::kPacket:
    case Item::kFlip: {
      const float floor = box.bottom - kPadding - (band.item == Item::kJob ? kQuantumHeight + 2 : 0);
      const float height = std::min(
          16.0F, std::floor((floor - box.top - kPadding) / static_cast<float>(std::max<size_t>(rows, 1))));
      return strip(floor - (row + 1) * height, height - (height >= 6 ? 1 : 0));
    }
    case Item::kSegment:
      return strip(box.top + 5, 22);
    case Item::kSegmentThread:
      return strip(box.top + 29, 14);
    case Item::kCulprit:
      return strip(box.top + kPathHeight - 2, kCulpritHeight - 2);
    case Item::kLink:
      return strip(box.top, kPathHeight - (box.height() > kPathHeight ? 5 : 1));
    case Item::kVsync:
    case Item::kFrame:
      return strip(box.top, box.height() - 1);
    default:
      return strip(box.top + 7, kRunHeight);
  }
}

const Placed* Layout::Find(LaneKey key) const {
  const auto found = std::ranges::find_if(placed, [&](const Placed& place) {
    return place.lane != nullptr && LaneKey{place.lane->kind, place.lane->id} == key;
  });
  return found == placed.end() ? nullptr : &*found;
}

// Adds the area's heading and lanes, each with only its height.
void View::Place(const Area& area, const PathArea* path, std::vector<Placed>& placed) const {
  const auto is_shown = [this](const Lane& lane) { return IsShown(lane); };
  const bool shows_empty = level_ == kHighestLevel && !is_focused_ && !area.is_fixed;
  if (!shows_empty && std::ranges::none_of(area.lanes, is_shown)) return;
  placed.push_back(
      {.area = &area, .path = path, .box = {.bottom = kHeadingHeight}, .scrolls = !area.is_fixed});
  if (IsFolded(area)) return;
  for (const Lane& lane : area.lanes) {
    if (!IsShown(lane)) continue;
    size_t rows = 0;
    for (const Band& band : lane.bands) {
      if (IsStacked(band.item) && (!options.fit_heights || band.track.Within(range_).count() > 0))
        rows = std::max(rows, band.row + 1);
    }
    if (is_focused_ && lane.kind == Lane::Kind::kThread) rows = std::min(rows, kMostFocusedZoneRows);
    placed.push_back({&area, &lane, path, {.bottom = HeightOf(*this, lane, rows)}, rows, !area.is_fixed});
  }
}

Layout View::Arrange() const {
  Layout layout;
  std::vector<Placed>& placed = layout.placed;
  if (chart_ && !chart_->series.empty()) Place(chart_->area, nullptr, placed);
  for (const Area& area : timeline_->areas) Place(area, nullptr, placed);
  const auto gpu_count = static_cast<size_t>(std::ranges::count(placed, false, &Placed::scrolls));
  const size_t path_start = placed.size();
  for (const auto& path : paths_) Place(path->area, path.get(), placed);

  // What does not fit in the fixed part scrolls with the rest. The newest path has the first claim.
  float room = (height_ - kRulerHeight) * kMostFixedShare;
  for (size_t i = placed.size(); i > path_start; --i) {
    if (placed[i - 1].lane != nullptr) continue;
    const size_t end = i < placed.size() && placed[i].lane != nullptr ? i + 1 : i;
    room -= kHeadingHeight + (end > i ? placed[i].box.height() : 0);
    for (size_t j = i - 1; j < end; ++j) placed[j].scrolls = room < 0;
  }
  for (size_t i = 0; i < gpu_count; ++i) {
    room -= placed[i].box.height();
    const bool is_lone_heading =
        placed[i].lane == nullptr && i + 1 < gpu_count && room < placed[i + 1].box.height();
    if (is_lone_heading) room = -1;
    placed[i].scrolls = room < 0;
  }
  // A frame's path goes under the chart, out of the way of its arrows.
  std::ranges::stable_sort(placed, {}, [of_frame = frame_path()](const Placed& place) {
    return std::tuple(place.scrolls, !place.area->is_fixed, place.area->tint != Tint::kFrames,
                      place.path == nullptr || place.path != of_frame);
  });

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
  return layout;
}

std::optional<Hit> View::HitTest(Point point) const {
  const Layout layout = Arrange();
  const auto place = std::ranges::find_if(layout.placed, [&](const Placed& other) {
    return other.scrolls == (point.y >= layout.scroll_top) && other.box.top <= point.y &&
           point.y < other.box.bottom;
  });
  if (place == layout.placed.end()) return std::nullopt;
  if (place->lane == nullptr || !place->box.Contains(point))
    return Hit{.place = *place, .on_label = point.x < plot().left};
  const double nanoseconds_per_pixel = static_cast<double>(range_.length()) / plot().width();
  if (place->lane->kind == Lane::Kind::kFrames) {
    const std::optional<uint32_t> frame =
        chart_->Find(*place->lane, TimeAt(point.x), static_cast<Duration>(nanoseconds_per_pixel));
    return frame ? Hit{*place, Item::kFrame, *frame} : Hit{*place};
  }
  // What is painted last is on top. Lines are thin, so they reach further than bars.
  for (auto band = place->lane->bands.rbegin(); band != place->lane->bands.rend(); ++band) {
    Box box = place->BoxOf(*band);
    const bool is_dot = band->item == Item::kStackWalk || band->item == Item::kSample;
    box.bottom += is_dot ? 2 : 1;
    if (!box.Contains(point)) continue;
    const bool is_interrupt = IsInterrupt(band->item);
    const bool is_line = IsInstant(band->item) || band->item == Item::kFlip;
    const double reach = is_line ? 4 : (is_interrupt ? 0.5 : 1.5);
    const std::optional<size_t> index =
        band->track.Find(TimeAt(point.x), static_cast<Duration>(reach * nanoseconds_per_pixel));
    if (!index || (is_interrupt &&
                   static_cast<double>(band->track.RangeOf(*index).length()) < nanoseconds_per_pixel / 4))
      continue;
    const Duration distance = std::abs(band->track.StartOf(*index) - TimeAt(point.x));
    if (band->item == Item::kSample &&
        place->lane->TrackOf(Item::kStackWalk).Find(TimeAt(point.x), distance - 1))
      continue;  // They share a strip.
    return Hit{*place, band->item, band->track.IdOf(*index)};
  }
  return Hit{*place};
}

}  // namespace stallscope::timeline
