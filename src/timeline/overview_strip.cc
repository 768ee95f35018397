#include "timeline/overview_strip.h"

#include <fmt/core.h>

#include <cmath>
#include <numeric>

#include "report/words.h"
#include "timeline/hit.h"
#include "timeline/loads.h"
#include "timeline/opening.h"
#include "timeline/paint.h"

namespace stallscope::timeline {
namespace {

constexpr float kTextRow = 14;
constexpr float kLeastWindow = 8;  // However short the range, it can be seen and dragged.
constexpr float kReachOfAnEnd = 3;

// One line of the strip, which has some stalls, or a load, or else a command's path.
struct StripRow {
  Box box;
  std::vector<size_t> stalls;
  bool is_in_front = false;
  const Load* load = nullptr;
};

Axis WholeAxis(const View& view) { return {view.Whole(), view.plot().left, view.plot().right}; }
Box PlotOfStrip(const View& view) { return {view.plot().left, 0, view.plot().right, kOverviewHeight - 1}; }
bool IsZoomed(const View& view) { return view.range() != view.Whole(); }

const Frames* StallsOf(const View& view) {
  return view.opening() != nullptr && view.opening()->stalls ? &view.opening()->stalls->explained.frames
                                                             : nullptr;
}

// Null where the strip has rows instead. A command is one frame, whose bar would say nothing.
const Lane* FramesLaneOf(const View& view) {
  const FrameChart* chart = view.chart().get();
  const bool has_bars = chart != nullptr && !chart->series.empty() &&
                        chart->frames.streams[chart->series[chart->main].stream].unit != Unit::kCommand;
  return has_bars && StallsOf(view) == nullptr ? &chart->area.lanes[chart->main] : nullptr;
}

std::vector<StripRow> RowsOf(const View& view) {
  constexpr size_t kMostRows = 3;
  std::vector<StripRow> rows;
  const Frames* stalls = StallsOf(view);
  for (const bool in_front : {true, false}) {
    StripRow row{.is_in_front = in_front};
    for (size_t number = 0; stalls != nullptr && number < stalls->all.size(); ++number) {
      if (stalls->streams[stalls->all[number].stream].is_in_front == in_front) row.stalls.push_back(number);
    }
    if (!row.stalls.empty()) rows.push_back(std::move(row));
  }
  if (view.opening() != nullptr && view.opening()->path) rows.emplace_back();
  const size_t of_stalls = rows.size();
  for (const Load& load : view.loads().whole()) {
    if (rows.size() < kMostRows) rows.push_back({.load = &load});
  }
  Box box = PlotOfStrip(view);
  for (size_t i = 0; i < rows.size(); ++i) {
    const float height = i < of_stalls ? (rows[i].stalls.empty() ? 2 * kTextRow - 2 : kTextRow + 1)
                                       : std::floor(box.height() / static_cast<float>(rows.size() - i));
    rows[i].box = {box.left, box.top + 1, box.right, box.top + height};
    box.top += height;
  }
  return rows;
}

Box WindowOf(const View& view) {
  const Axis axis = WholeAxis(view);
  const float width = std::max(kLeastWindow, axis.XOf(view.range().end) - axis.XOf(view.range().start));
  const float middle = axis.XOf(view.range().start + view.range().length() / 2);
  return {std::round(middle - width / 2), 0, std::round(middle + width / 2), kOverviewHeight - 1};
}

Box BoxOfStall(const View& view, const StripRow& row, size_t number) {
  const Axis axis = WholeAxis(view);
  const TimeRange range = StallsOf(view)->all[number].range;
  const float left = std::min(axis.XOf(range.start), axis.right - 2);
  return {left, row.box.top, std::max(left + 2, axis.XOf(range.end)), row.box.bottom};
}

// Whose work the command's path is at that stop. Null for a device's.
const ShareOfPath* ShareAt(const View& view, size_t stop) {
  const Opening& opening = *view.opening();
  const PathSegment& segment = opening.path->path.segments[opening.path->route.stops.IdOf(stop)];
  const auto share = opening.shares.find(view.trace().ProcessOf(segment.walked, kMaxTime));
  return share == opening.shares.end() ? nullptr : &share->second;
}

class StripPainter {
 public:
  StripPainter(const View& view, Canvas& canvas)
      : view_(view), canvas_(canvas), theme_(ThemeFor(view.options.dark)), plot_(PlotOfStrip(view)) {}

  void Paint() {
    canvas_.Add({canvas_.clip(), theme_.panel});
    canvas_.Add({plot_, theme_.background});
    if (const Lane* lane = FramesLaneOf(view_)) {
      PaintFrameBars(view_, *lane, view_.Whole(), plot_, canvas_);
      const std::array<std::string, 2> figures = FiguresOfFrames(*view_.chart(), *lane, kAllTime);
      PaintTexts(8, lane->label, figures[0], theme_.text);
      PaintTexts(8 + kTextRow - 1, lane->detail.empty() ? "" : "dashed line: " + lane->detail, figures[1],
                 theme_.faint_text);
    } else {
      for (const StripRow& row : RowsOf(view_)) {
        if (row.load != nullptr) {
          PaintLoad(row);
        } else {
          row.stalls.empty() ? PaintCommand(row) : PaintStalls(row);
        }
      }
    }
    if (IsZoomed(view_))
      PaintFigure({view_.width() - 4, kOverviewHeight - 9}, view_.width() - plot_.right - 8,
                  "Show whole trace", theme_.selection, canvas_);
    for (const float x : {plot_.left - canvas_.hairline(), plot_.right})
      canvas_.Add({{x, 0, x + canvas_.hairline(), kOverviewHeight}, theme_.line});
    canvas_.HorizontalLine(0, view_.width(), kOverviewHeight, theme_.line);
  }

 private:
  void PaintTexts(float y, std::string_view label, std::string_view figure, Color color) {
    canvas_.Label({8, y}, plot_.left - 12, label, color, Font::kSmall);
    if (y < kOverviewHeight - 9 - 11 || !IsZoomed(view_))
      PaintFigure({view_.width() - 4, y}, view_.width() - plot_.right - 8, figure, color, canvas_);
  }

  void PaintLoad(const StripRow& row) {
    const std::vector<float>& shares = row.load->shares;
    PaintShares(shares, row.box, Mix(theme_.background, theme_.AccentOf(row.load->tint), 0.6F), canvas_);
    const float mean =
        std::accumulate(shares.begin(), shares.end(), 0.0F) / static_cast<float>(shares.size());
    PaintTexts(row.box.middle(), row.load->name,
               row.load->is_busy_time ? fmt::format("{:.1f}% busy", 100 * mean) : "", theme_.faint_text);
  }

  void PaintCommand(const StripRow& row) {
    const PathArea& path = *view_.opening()->path;
    const Track& stops = path.route.stops;
    const Columns columns{view_.Whole(), std::max(1, static_cast<int>(row.box.width()))};
    std::vector<std::pair<const ShareOfPath*, Box>> bars;
    ForEachPiece(stops, columns, [&](const Piece& piece) {
      const ShareOfPath* share = ShareAt(view_, stops.Longest(piece.span));
      const float left = row.box.left + static_cast<float>(piece.left);
      if (share == nullptr) return;
      if (bars.empty() || bars.back().first->name != share->name || left > bars.back().second.right + 1)
        bars.emplace_back(share, Box{left, row.box.top + 1, left, row.box.bottom});
      bars.back().second.right = row.box.left + static_cast<float>(piece.right);
    });
    for (const auto& [share, box] : bars) {
      canvas_.Add({box, SeriesColor(share->place)});
      canvas_.Label({box.left + 3, box.middle()}, box.width() - 4, share->name,
                    ReadableOn(SeriesColor(share->place)), Font::kSmall);
    }
    PaintTexts(row.box.middle(), "Who the command waited for",
               FormatDuration(path.path.target.range.length()), theme_.text);
  }

  void PaintStalls(const StripRow& row) {
    const Color color = row.is_in_front ? theme_.alert : Mix(theme_.background, kDroppedColor, 0.7F);
    Duration longest = 0;
    float labelled_until = 0;
    for (const size_t number : row.stalls) {
      Box box = BoxOfStall(view_, row, number);
      if (box.width() >= 5) box.right -= 1;
      canvas_.Add({box, color});
      const Duration length = StallsOf(view_)->all[number].range.length();
      longest = std::max(longest, length);
      const float width = canvas_.metrics().WidthOf(FormatDuration(length), Font::kSmall);
      // Those of different threads may overlap.
      if (width + 4 > box.width() || box.left < labelled_until) continue;
      canvas_.Label({box.left + 3, box.middle()}, width + 1, FormatDuration(length), ReadableOn(color),
                    Font::kSmall);
      labelled_until = box.left + width + 6;
    }
    PaintTexts(row.box.middle(), row.is_in_front ? "Stalls of the UI thread" : "Stalls and busy stretches",
               fmt::format("{}, up to {}", row.stalls.size(), FormatDuration(longest)), theme_.text);
  }

  const View& view_;
  Canvas& canvas_;
  const Theme& theme_;
  const Box plot_;
};

void PaintWindow(const View& view, Canvas& canvas) {
  const Theme& theme = ThemeFor(view.options.dark);
  const Box box = WindowOf(view);
  canvas.Add({box, WithAlpha(theme.selection, 0.16F)});
  canvas.Outline({box.left + 1, box.top + 1, box.right - 1, box.bottom - 1}, theme.selection, 1);
  if (box.width() <= 2 * kLeastWindow) return;
  for (const float x : {box.left + 1, box.right - 1})
    canvas.VerticalLine(x, box.middle() - 7, box.middle() + 7, theme.selection, 4);
}

std::optional<size_t> StallAt(const View& view, Point point) {
  std::optional<size_t> found;
  float nearest = 4;
  for (const StripRow& row : RowsOf(view)) {
    for (const size_t number : row.stalls) {
      const Box box = BoxOfStall(view, row, number);
      const float distance = std::max({0.0F, box.left - point.x, point.x - box.right});
      if (point.y < box.top - 1 || point.y >= box.bottom || distance > nearest) continue;
      nearest = distance;
      found = number;
    }
  }
  return found;
}

Tooltip TooltipOfStall(const View& view, size_t number) {
  const Frame& stall = StallsOf(view)->all[number];
  return {fmt::format("{} did not come to rest for {}",
                      ThreadLabel(view.trace(), stall.thread, stall.range.start),
                      FormatDuration(stall.range.length())),
          {{"Start", SecondsInto(view.trace(), stall.range.start) + " s"},
           {"", "Click to see where the time went."}}};
}

}  // namespace

DrawList PaintOverview(const View& view, const FontMetrics& metrics) {
  const Box all{0, 0, view.width(), kOverviewHeight};
  DrawList list{all.right, all.bottom, {{all}, {all}}};
  Canvas below(list.layers.front(), metrics, view.scale());
  StripPainter(view, below).Paint();
  Canvas above(list.layers.back(), metrics, view.scale());
  if (IsZoomed(view)) PaintWindow(view, above);
  return list;
}

Time TimeInOverview(const View& view, float x) { return WholeAxis(view).TimeAt(x); }

OverviewHit HitOverview(const View& view, Point point) {
  using enum OverviewHit::Part;
  const Box plot = PlotOfStrip(view);
  if (point.x < plot.left || point.x >= plot.right + (IsZoomed(view) ? kReachOfAnEnd : 0))
    return {point.x >= plot.right && point.y >= kOverviewHeight - 16 && IsZoomed(view) ? kShowAll : kMargin};
  OverviewHit hit{kOutside, TimeInOverview(view, point.x)};
  if (const Box window = WindowOf(view); IsZoomed(view)) {
    if (window.left <= point.x && point.x <= window.right) hit.part = kInside;
    if (window.width() > 2 * kLeastWindow && std::abs(point.x - window.left) <= kReachOfAnEnd)
      hit.part = kStart;
    if (window.width() > 2 * kLeastWindow && std::abs(point.x - window.right) <= kReachOfAnEnd)
      hit.part = kEnd;
  }
  if (const Lane* lane = FramesLaneOf(view)) {
    hit.frame = view.chart()->Find(
        *lane, hit.ts, static_cast<Duration>(static_cast<double>(view.Whole().length()) / plot.width()));
  } else {
    hit.stall = StallAt(view, point);
  }
  return hit;
}

Tooltip TooltipOfOverview(const View& view, Point point) {
  const OverviewHit hit = HitOverview(view, point);
  if (hit.frame)
    return TooltipOf(
        view, {{&view.chart()->area, FramesLaneOf(view)}, Item::kFrame, static_cast<uint32_t>(*hit.frame)});
  if (hit.stall) return TooltipOfStall(view, *hit.stall);
  Tooltip tip{"The whole trace"};
  if (hit.part != OverviewHit::Part::kMargin && hit.part != OverviewHit::Part::kShowAll) {
    tip.rows.emplace_back("Time", SecondsInto(view.trace(), hit.ts) + " s");
    const PathArea* path = view.opening() == nullptr ? nullptr : view.opening()->path.get();
    const double pixel = static_cast<double>(view.Whole().length()) / view.plot().width();
    if (const auto stop = path == nullptr ? std::nullopt : FindAtPixel(path->route.stops, hit.ts, pixel, 1)) {
      if (const ShareOfPath* share = ShareAt(view, *stop))
        tip.rows.emplace_back("On the critical path", share->name);
    }
    const Columns columns{view.Whole(), static_cast<int>(Loads::kStretches)};
    const size_t stretch = std::min(static_cast<size_t>(columns.Of(hit.ts)), Loads::kStretches - 1);
    for (const Load& load : view.loads().whole())
      tip.rows.emplace_back(load.name, fmt::format("{:.0f}% {}", 100 * load.shares[stretch], load.meaning));
  }
  tip.rows.emplace_back("", IsZoomed(view)
                                ? "Drag the blue range to move it, or drag elsewhere to choose another."
                                : "Drag to choose the range to show.");
  return tip;
}

TimeRange DraggedRange(const OverviewHit& from, TimeRange shown, Time ts) {
  using enum OverviewHit::Part;
  if (from.part == kInside) return {shown.start + (ts - from.ts), shown.end + (ts - from.ts)};
  const Time fixed = from.part == kStart ? shown.end : (from.part == kEnd ? shown.start : from.ts);
  return {std::min(fixed, ts), std::max(fixed, ts)};
}

}  // namespace stallscope::timeline
