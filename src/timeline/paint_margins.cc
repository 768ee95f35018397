// Draws the headings, and what stands left and right of a lane.
#include <fmt/core.h>

#include <cmath>

#include "analysis/basics/task_labels.h"
#include "report/words.h"
#include "timeline/chart_lanes.h"
#include "timeline/layout.h"
#include "timeline/loads.h"
#include "timeline/opening.h"
#include "timeline/paint.h"
#include "timeline/task_label.h"

namespace stallscope::timeline {
namespace {

constexpr float kTextLeft = 21;
constexpr float kTwoLinesHeight = 23;

Color BehindText(const View& view, const Placed& place, Color usual) {
  const Theme& theme = ThemeFor(view.options.dark);
  const std::optional<Hit>& selected = view.selected();
  const bool is_marked =
      view.search_match == std::pair(place.area, place.lane) ||
      (place.is_headless && view.search_match == std::pair<const Area*, const Lane*>(place.area, nullptr)) ||
      (selected && selected->item == Item::kThread && selected->place.lane == place.lane);
  return is_marked ? Mix(theme.panel, theme.selection, 0.3F) : usual;
}

// In place of the heading that had no room.
std::string TagOf(const Trace& trace, const Placed& place) {
  if (!place.is_headless) return {};
  if (place.lane->kind == LaneKind::kFlipQueue) return "Flips";
  if (place.lane->kind != LaneKind::kHardwareQueue) return {};
  const uint32_t adapter = trace.gpu.queues[static_cast<GpuQueueId>(place.lane->id)].adapter;
  if (place.lane->label.starts_with("GPU")) return {};
  return trace.gpu.adapters.size() > 1 ? fmt::format("GPU {}", adapter) : "GPU";
}

// A build has many a "cc1", so one that the overview calls "cc1 (gun.c)" is called that here too.
std::string TitleOfProcess(const View& view, const Placed& place) {
  const std::string& title = place.area->title;
  if (view.opening() == nullptr) return title;
  const auto& shares = view.opening()->shares;
  const auto share = shares.find(view.trace().ProcessOf(static_cast<ThreadId>(place.lane->id), kMaxTime));
  const auto [name, number] = SplitLabel(title);
  if (share == shares.end() || number.empty() || !share->second.name.starts_with(fmt::format("{} (", name)) ||
      share->second.name == title)
    return title;
  return fmt::format("{} ({})", share->second.name, number);
}

// What tells the lane's colour elsewhere.
void PaintKey(const View& view, const Placed& place, float y, Canvas& canvas) {
  const Lane& lane = *place.lane;
  const Theme& theme = ThemeFor(view.options.dark);
  if (lane.kind == LaneKind::kContext)
    canvas.Add({{7, place.box.top + 3, 17, place.box.bottom - 4}, SeriesColor(lane.id)});
  if (lane.kind == LaneKind::kChart && !view.timeline().charts[lane.id]->series().ts.empty())
    canvas.Add({{7, y - 1.5F, 17, y + 1.5F}, ColorOfChart(view.timeline().charts[lane.id]->series(), theme)});
  if (lane.kind == LaneKind::kIdle)
    canvas.Add({{9, y - 3, 15, y + 3}, theme.cpus[lane.id % theme.cpus.size()]});
  if (lane.kind != LaneKind::kThread || view.paths().empty()) return;
  const auto& colors = view.paths().back()->thread_colors;
  if (const auto color = colors.find(static_cast<ThreadId>(lane.id)); color != colors.end())
    canvas.Disc({12, y}, 4, SeriesColor(color->second));
}

void PaintLaneLabel(const View& view, const Placed& place, Canvas& canvas) {
  const Lane& lane = *place.lane;
  const Box& box = place.box;
  const Theme& theme = ThemeFor(view.options.dark);
  const bool names_area =
      place.is_headless && (lane.kind == LaneKind::kThread || lane.kind == LaneKind::kPath);
  const bool is_path = names_area && lane.kind == LaneKind::kPath;
  const std::string& second = is_path ? lane.label : lane.detail;
  const bool has_second = !second.empty() && box.height() >= 26;
  const float y = box.top + std::min(std::floor(box.height() / 2), has_second ? 8.0F : 11.0F);
  PaintKey(view, place, y, canvas);
  float left = kTextLeft;
  const Font font = names_area ? Font::kBold : (box.height() < 16 ? Font::kSmall : Font::kNormal);
  if (const std::string tag = TagOf(view.trace(), place); !tag.empty()) {
    canvas.Label({left, y}, box.left - left, tag, theme.faint_text, font);
    left += canvas.metrics().WidthOf(tag, font) + 6;
  }
  const std::string name = names_area && !is_path ? TitleOfProcess(view, place) : lane.label;
  const std::optional<Box> button = BoxOfRowsButton(view, place);
  PaintTaskLabel(canvas, {left, y}, (place.hides_stacks && button ? button->left : box.left) - left - 4,
                 is_path ? "Critical path" : name, theme, font);
  if (has_second)
    canvas.Label({kTextLeft, box.top + 19}, box.left - kTextLeft - 4, second, theme.faint_text, Font::kSmall);
  if (button && place.hides_stacks) {
    canvas.Label({box.left - 4, y}, button->width(), "Stacks", theme.selection, Font::kSmall, true);
  } else if (button) {
    canvas.Label({kTextLeft, button->middle()}, box.left - kTextLeft - 4,
                 place.thin_rows > 0 ? "Show " + Counted(place.thin_rows, "deeper row") : "Show fewer rows",
                 theme.selection, Font::kSmall);
  }
}

void PaintLaneFigures(const View& view, const Placed& place, Canvas& canvas) {
  const Theme& theme = ThemeFor(view.options.dark);
  const Box& box = place.box;
  const float room = view.width() - box.right - 8;
  if (room <= 0) return;
  std::array<std::string, 2> lines = FiguresOf(view, place);
  const auto is_too_wide = [&](const std::string& line) {
    return canvas.metrics().WidthOf(line, Font::kSmall) > room;
  };
  if (std::ranges::any_of(lines, is_too_wide)) {
    const std::array<std::string, 2> brief = FiguresOf(view, place, true);
    for (size_t i = 0; i < lines.size(); ++i) lines[i] = is_too_wide(lines[i]) ? brief[i] : lines[i];
  }
  const bool has_second = box.height() >= kTwoLinesHeight && !lines[1].empty();
  const float y = box.top + std::min(std::floor(box.height() / 2),
                                     has_second ? (box.height() > 26 ? 7.0F : 6.0F) : 11.0F);
  PaintFigure({view.width() - 4, y}, room, lines[0],
              place.lane->kind == LaneKind::kIdle ? theme.faint_text : theme.text, canvas);
  if (has_second) PaintFigure({view.width() - 4, y + 11}, room, lines[1], theme.faint_text, canvas);
}

// All of them in the one line of their heading.
void PaintFoldedCpus(const View& view, const Placed& place, Canvas& canvas) {
  constexpr size_t kMostSearches = 16'000;
  const Theme& theme = ThemeFor(view.options.dark);
  const size_t cpus = place.area->lanes.size();
  const auto count =
      std::min(static_cast<size_t>(place.box.width()), std::max<size_t>(kMostSearches / cpus, 64));
  const Box box{place.box.left, place.box.top + 1, place.box.right, place.box.bottom - 1};
  canvas.Add({box, theme.LaneBackground(place.area->tint)});
  PaintShares(view.loads().OfCpus(view.range(), count), box, theme.AccentOf(place.area->tint), canvas);
  PaintFigure({view.width() - 4, box.middle()}, view.width() - box.right - 8,
              fmt::format("{:.1f}% busy · {}", 100 * view.loads().OfCpus(view.range(), 1).front(),
                          Counted(cpus, "CPU")),
              theme.text, canvas);
}

}  // namespace

void PaintShares(const std::vector<float>& shares, Box box, Color color, Canvas& canvas) {
  const auto columns = static_cast<size_t>(std::lround(box.width() / canvas.hairline()));
  for (size_t column = 0; column < columns && !shares.empty(); ++column) {
    const size_t first = column * shares.size() / columns;
    const size_t count = std::max<size_t>((column + 1) * shares.size() / columns - first, 1);
    const float share = std::min(1.0F, std::ranges::max(std::span(shares).subspan(first, count)));
    if (share <= 0) continue;
    canvas.Add({{box.left + static_cast<float>(column) * canvas.hairline(),
                 box.bottom - std::max(1.0F, std::round(share * box.height())),
                 box.left + static_cast<float>(column + 1) * canvas.hairline(), box.bottom},
                color});
  }
}

void PaintHeading(const View& view, const Placed& place, Canvas& canvas) {
  const Theme& theme = ThemeFor(view.options.dark);
  const Area& area = *place.area;
  const Box box{0, place.box.top, view.width(), place.box.bottom};
  canvas.Add({box, BehindText(view, place, theme.HeadingBackground(area.tint))});
  canvas.Add({{0, box.top, 3, box.bottom}, theme.AccentOf(area.tint)});
  const float y = box.middle();
  canvas.AddPolygon(view.IsFolded(area) ? std::vector<Point>{{10, y - 4}, {15, y}, {10, y + 4}}
                                        : std::vector<Point>{{8, y - 2.5F}, {16, y - 2.5F}, {12, y + 2.5F}},
                    theme.faint_text);
  const bool is_summary = view.IsFolded(area) && IsOfCpus(area);
  const float end =
      PaintTaskLabel(canvas, {kTextLeft, y}, (is_summary ? place.box.left : place.box.right) - kTextLeft - 4,
                     area.title, theme, Font::kBold);
  if (is_summary) PaintFoldedCpus(view, place, canvas);
  if (area.tint == Tint::kFrames) PaintFrameLegend(view, {end + 20, box.top, box.right, box.bottom}, canvas);
  PaintFigure({box.right - 4, y}, box.right - place.box.right - 8, TextOfThreadsButton(view, area),
              theme.selection, canvas);
}

void PaintMargins(const View& view, const Placed& place, Canvas& canvas) {
  const Theme& theme = ThemeFor(view.options.dark);
  const Box& box = place.box;
  const Tint tint = place.area->tint;
  canvas.Add({{0, box.top, box.left, box.bottom},
              BehindText(view, place, place.is_headless ? theme.HeadingBackground(tint) : theme.panel)});
  canvas.Add({{box.right, box.top, view.width(), box.bottom}, theme.panel});
  canvas.Add(
      {{0, box.top, 3, box.bottom}, Mix(theme.panel, theme.AccentOf(tint), place.is_headless ? 1 : 0.45F)});
  if (box.height() < kLineHeight) return;
  PaintLaneLabel(view, place, canvas);
  PaintLaneFigures(view, place, canvas);
}

}  // namespace stallscope::timeline
