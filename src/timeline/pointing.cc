// What is under the mouse.
#include "timeline/pointing.h"

#include <cmath>

#include "timeline/chart_lanes.h"
#include "timeline/hit.h"
#include "timeline/layout.h"
#include "timeline/paint.h"

namespace stallscope::timeline {
namespace {

const Placed* PlaceAt(const Layout& layout, float y) {
  const auto holds = [&](const Placed& place) {
    return place.scrolls == (y >= layout.scroll_top) && place.box.top <= y && y < place.box.bottom;
  };
  if (layout.pinned && holds(*layout.pinned)) return &*layout.pinned;
  const auto found = std::ranges::find_if(layout.placed, holds);
  return found == layout.placed.end() ? nullptr : &*found;
}

std::optional<Hit> HitBands(const Placed& place, Point point, Time ts, double nanoseconds_per_pixel) {
  // What is painted last is on top. Lines are thin, so they reach further than bars.
  for (auto band = place.lane->bands.rbegin(); band != place.lane->bands.rend(); ++band) {
    Box box = place.BoxOf(*band);
    const bool is_dot = band->item == Item::kStackWalk || band->item == Item::kSample;
    box.bottom += is_dot ? 2 : 1;
    if (!box.Contains(point) || band->item == Item::kIdle) continue;
    const bool is_interrupt = IsInterrupt(band->item);
    const bool is_line = IsInstant(band->item) || band->item == Item::kFlip;
    const double reach = is_line ? 4 : (is_interrupt ? 0.5 : 1.5);
    const std::optional<size_t> index = FindAtPixel(band->track, ts, nanoseconds_per_pixel, reach);
    if (!index || (is_interrupt &&
                   static_cast<double>(band->track.RangeOf(*index).length()) < nanoseconds_per_pixel / 4))
      continue;
    const Duration distance = std::abs(band->track.StartOf(*index) - ts);
    if (band->item == Item::kSample && place.lane->TrackOf(Item::kStackWalk).Find(ts, distance - 1))
      continue;  // They share a strip.
    return Hit{place, band->item, band->track.IdOf(*index)};
  }
  return std::nullopt;
}

std::optional<Hit> HitWait(const Trace& trace, const Placed& place, Time ts) {
  if (place.lane->kind != LaneKind::kThread || place.lane->TrackOf(Item::kRun).empty()) return std::nullopt;
  const auto thread = static_cast<ThreadId>(place.lane->id);
  const size_t next = trace.scheduling.RunsThrough(thread, ts);
  if (!RangeOfWait(trace, thread, next).Contains(ts)) return std::nullopt;
  return Hit{place, Item::kWait, static_cast<uint32_t>(next)};
}

std::optional<Hit> HitItem(const View& view, const Placed& place, Point point) {
  const Time ts = view.TimeAt(point.x);
  const double nanoseconds_per_pixel = static_cast<double>(view.range().length()) / view.plot().width();
  if (place.lane->kind == LaneKind::kFrames) {
    const std::optional<uint32_t> frame =
        view.chart()->Find(*place.lane, ts, static_cast<Duration>(nanoseconds_per_pixel));
    return frame ? std::optional(Hit{place, Item::kFrame, *frame}) : std::nullopt;
  }
  if (std::optional<Hit> hit = HitBands(place, point, ts, nanoseconds_per_pixel)) return hit;
  if (place.lane->kind == LaneKind::kIdle) {
    const Cpu& cpu = view.trace().scheduling.cpus[place.lane->id];
    if (cpu.covered.Contains(ts))
      return Hit{place, Item::kIdle, static_cast<uint32_t>(RunAtPixel(cpu, ts, nanoseconds_per_pixel))};
  }
  return HitWait(view.trace(), place, ts);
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

std::optional<Hit> View::HitTest(Point point) const {
  const Layout layout = Arrange();
  const Placed* place = PlaceAt(layout, point.y);
  if (place == nullptr) return std::nullopt;
  Hit hit{.place = *place, .on_label = point.x < plot().left};
  if (place->lane == nullptr) {
    if (point.x >= plot().right && !TextOfThreadsButton(*this, *place->area).empty())
      hit.button = Hit::Button::kThreadsOfArea;
  } else if (const std::optional<Hit> of_stacks =
                 place->hides_stacks ? std::nullopt : stacks.HitTest(*this, *place, point)) {
    hit = *of_stacks;
    hit.ts = TimeAt(point.x);
  } else if (place->box.Contains(point)) {
    hit = HitItem(*this, *place, point).value_or(hit);
    hit.ts = TimeAt(point.x);
  } else if (const std::optional<Box> button = BoxOfRowsButton(*this, *place);
             button && button->Contains(point)) {
    hit.button = Hit::Button::kRowsOfLane;
  }
  return hit;
}

Tooltip TooltipAt(const View& view, Point point) {
  const std::optional<Hit> hit = view.HitTest(point);
  if (!hit || hit->place.lane == nullptr || hit->button != Hit::Button::kNone) return {};
  const Lane& lane = *hit->place.lane;
  if (point.x >= hit->place.box.right) {
    Tooltip tip{lane.label + ", in the range shown"};
    for (const std::string& figure : FiguresOf(view, hit->place)) {
      if (!figure.empty()) tip.rows.emplace_back("", figure);
    }
    return tip.rows.empty() ? Tooltip() : tip;
  }
  if (lane.kind == LaneKind::kChart && !hit->on_label) return TooltipOfChart(view, lane, point.x);
  Tooltip tip = TooltipOf(view, *hit);
  if (hit->on_label && hit->place.is_headless) tip.rows.emplace_back("", hit->place.area->title);
  return tip;
}

}  // namespace stallscope::timeline
