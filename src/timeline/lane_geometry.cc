// How high a lane is, and where its bands are.
#include <cmath>

#include "report/words.h"
#include "timeline/layout.h"

namespace stallscope::timeline {
namespace {

constexpr float kPadding = 2;
constexpr float kMarksHeight = 5;
constexpr float kRunHeight = 13;
constexpr float kThreadHeight = 23;  // Marks, runs and stack walks. Zones come below.
constexpr float kZoneHeight = 15;
constexpr float kMostThinHeight = 24;  // Of all of a thread's thin rows.
constexpr float kPathHeight = 36;
constexpr float kCulpritHeight = 16;
constexpr float kFramesHeight = 18;
constexpr float kSeriesHeight = 36;

// Many rows get thinner, so that one lane does not fill the window.
float AsyncRowHeight(size_t rows) {
  return std::clamp(std::floor(12 * kZoneHeight / static_cast<float>(std::max<size_t>(rows, 1))), 3.0F,
                    kZoneHeight);
}

// A thread without runs needs no strip for them.
float TopOfZones(const Placed& place) {
  return place.lane->TrackOf(Item::kRun).empty() ? kMarksHeight + 2 : kThreadHeight - 2;
}

// From the top of the zones.
float TopOfRow(const Placed& place, size_t row) {
  const size_t full = place.rows - place.thin_rows;
  if (row <= full || place.thin_rows == 0) return static_cast<float>(row) * kZoneHeight;
  const float thin = std::min(3.0F, kMostThinHeight / static_cast<float>(place.thin_rows));
  return static_cast<float>(full) * kZoneHeight + std::ceil(static_cast<float>(row - full) * thin);
}

float QuantumHeight(const Placed& place) {
  return place.box.height() >= 24 ? 3 : (place.box.height() >= 12 ? 2 : 0);
}

// Where the pile is too high for its lane, the bottom row keeps the most, since it is the work itself.
Box BoxOfQueueRow(const Placed& place, const Band& band) {
  const float padding = place.box.height() >= 24 ? kPadding : 1;
  const float floor = place.box.bottom - padding - (band.item == Item::kJob ? QuantumHeight(place) + 1 : 0);
  const float room = std::max(1.0F, floor - place.box.top - padding);
  const auto rows = static_cast<float>(std::max<size_t>(place.rows, 1));
  const float bottom_row = std::min(16.0F, std::floor(std::max(room / rows, std::min(12.0F, room * 0.55F))));
  float others = std::min(bottom_row, (room - bottom_row) / std::max(1.0F, rows - 1));
  if (others >= 2) others = std::floor(others);
  const float height = band.row == 0 ? bottom_row : others;
  const float top = floor - bottom_row - static_cast<float>(band.row) * others;
  return {place.box.left, top + (height >= 6 ? 1 : 0), place.box.right, top + height};
}

}  // namespace

float NaturalHeightOf(const View& view, const Placed& place) {
  const Lane& lane = *place.lane;
  const auto rows = static_cast<float>(place.rows);
  switch (lane.kind) {
    case LaneKind::kHardwareQueue:
      return std::clamp(rows * 12, 16.0F, 48.0F) + 2 * kPadding + 4;
    case LaneKind::kFlipQueue:
    case LaneKind::kContext:
      return std::clamp(rows * 8, 20.0F, view.height() < kLowView ? 22.0F : 44.0F) + 2 * kPadding;
    case LaneKind::kIdle:
      return kLineHeight + (view.trace().scheduling.cpus.size() > 16 ? 0 : 1);
    case LaneKind::kThread:
      return std::max(kThreadHeight, TopOfZones(place) + TopOfRow(place, place.rows) + 2) +
             (place.hides_stacks ? 0 : view.stacks.HeightOf(lane));
    case LaneKind::kAsync:
      return std::max(rows * AsyncRowHeight(place.rows), kZoneHeight) + 2 * kPadding;
    case LaneKind::kPath:
      return kPathHeight + (lane.TrackOf(Item::kCulprit).empty() ? 0 : kCulpritHeight);
    case LaneKind::kFrames:
      return kFramesHeight;
    default:
      return kSeriesHeight;
  }
}

Box Placed::BoxOf(const Band& band) const {
  const auto strip = [&](float top, float height) { return Box{box.left, top, box.right, top + height}; };
  if (lane->kind == LaneKind::kIdle) return strip(box.top + 1, box.height() - 2);
  switch (band.item) {
    case Item::kMark:
      return strip(box.top, kMarksHeight - 1);
    case Item::kStackWalk:
    case Item::kSample:
      return strip(box.top + (rows == 0 ? kThreadHeight - 2 : TopOfZones(*this)) - 3, 2);
    case Item::kZone:
    case Item::kCall: {
      const float height = TopOfRow(*this, band.row + 1) - TopOfRow(*this, band.row);
      return strip(box.top + TopOfZones(*this) + TopOfRow(*this, band.row), height > 2 ? height - 1 : height);
    }
    case Item::kAsyncZone:
      return strip(box.top + kPadding + static_cast<float>(band.row) * AsyncRowHeight(rows),
                   AsyncRowHeight(rows) - 1);
    case Item::kQuantum:
      return strip(box.bottom - (box.height() >= 24 ? kPadding : 1) - QuantumHeight(*this),
                   QuantumHeight(*this));
    case Item::kJob:
    case Item::kPacket:
    case Item::kFlip:
      return BoxOfQueueRow(*this, band);
    case Item::kSegment:
      return strip(box.top + 2, 17);
    case Item::kSegmentThread:
      return strip(box.top + 20, 13);
    case Item::kCulprit:
      return strip(box.top + kPathHeight - 2, kCulpritHeight - 1);
    case Item::kLink:
      return strip(box.top, kPathHeight - 3);
    case Item::kVsync:
    case Item::kFrame:
      return strip(box.top, box.height() - 1);
    default:
      return strip(box.top + kMarksHeight - 1, kRunHeight);
  }
}

std::string TextOfThreadsButton(const View& view, const Area& area) {
  const size_t hidden = view.CountThreads(area).hidden;
  if (hidden > 0) return Counted(hidden, "more thread");
  return view.HasRevealed(area) ? "Fewer threads" : "";
}

std::optional<Box> BoxOfRowsButton(const View& view, const Placed& place) {
  if (place.hides_stacks)
    return Box{place.box.left - 42, place.box.top, place.box.left, place.box.top + kThreadHeight};
  if (place.thin_rows == 0 && (place.rows == 0 || !view.IsExpanded(*place.lane))) return std::nullopt;
  return Box{0, place.box.top + kThreadHeight - 5, place.box.left,
             place.box.top + kThreadHeight - 5 + kLineHeight};
}

}  // namespace stallscope::timeline
