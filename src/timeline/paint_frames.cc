// Draws frames: as a chart of their lengths, or in a slim lane as one row of boxes.
#include <fmt/core.h>

#include <cmath>
#include <numeric>

#include "analysis/spans/frame_name.h"
#include "base/text.h"
#include "report/words.h"
#include "timeline/paint.h"

namespace stallscope::timeline {
namespace {

constexpr float kMarkerHeight = 6;

Color ColorOf(Frame::Status status, const Theme& theme) {
  const Color background = theme.LaneBackground(Tint::kFrames);
  const Color colors[] = {Mix(background, theme.AccentOf(Tint::kFrames), 0.6F), theme.alert, kDroppedColor,
                          Mix(background, theme.faint_text, 0.22F)};
  return colors[static_cast<size_t>(std::min(status, Frame::Status::kPartial))];
}

// Shapes tell the statuses apart as well as colours do.
void PaintBar(Box bar, Frame::Status status, const Theme& theme, Canvas& canvas) {
  canvas.Add({bar, ColorOf(status, theme)});
  if (status == Frame::Status::kPartial && bar.width() >= 4)
    canvas.Add({bar, WithAlpha(theme.faint_text, 0.5F), Fill::kDiagonal});
}

void PaintLateMarker(Point tip, const Theme& theme, Canvas& canvas) {
  canvas.AddPolygon({tip, {tip.x - 4, tip.y - kMarkerHeight}, {tip.x + 4, tip.y - kMarkerHeight}},
                    theme.alert);
}

void PaintDroppedMarker(Point middle, Canvas& canvas) {
  const auto [x, y] = middle;
  canvas.AddPolygon({{x, y - 4}, {x + 4, y}, {x, y + 4}, {x - 4, y}}, kDroppedColor);
}

class ChartPainter {
 public:
  ChartPainter(const View& view, const Lane& lane, TimeRange range, Box box, bool is_flat, Canvas& canvas)
      : view_(view),
        chart_(*view.chart()),
        lane_(lane),
        series_(chart_.series[lane_.id]),
        canvas_(canvas),
        theme_(ThemeFor(view.options.dark)),
        is_flat_(is_flat),
        box_{box.left, box.top + (is_flat ? 1 : kMarkerHeight + 3), box.right,
             box.bottom - (is_flat ? 2.0F : 1.0F)},
        columns_{range, std::max(1, static_cast<int>(std::lround(box_.width() * view.scale())))} {}

  void Paint() {
    for (const Band& band : lane_.bands) {
      last_marker_ = -box_.right;
      ForEachPiece(band.track, columns_, [&](const Piece& piece) { PaintPiece(band, piece); });
    }
    for (float x = box_.left; !is_flat_ && series_.line > 0 && x < box_.right; x += 8) {
      const float y = YOf(series_.line);
      canvas_.Add({{x, y - 1, std::min(x + 5, box_.right), y}, WithAlpha(theme_.text, 0.6F)});
    }
  }

 private:
  float YOf(Duration length) const {
    if (is_flat_) return box_.top;
    const double share = std::min(1.0, static_cast<double>(length) / static_cast<double>(series_.ceiling));
    return box_.bottom - std::max(2.0F, std::round(static_cast<float>(share) * box_.height()));
  }

  // Markers closer than this would only pile up.
  bool HasRoomForMarker(float x) {
    if (x - last_marker_ < 4) return false;
    last_marker_ = x;
    return true;
  }

  void PaintPiece(const Band& band, const Piece& piece) {
    const uint32_t number = band.track.IdOf(series_.Longest(band, piece.span));
    const Frame& frame = chart_.frames.all[number];
    Box bar{box_.left + static_cast<float>(piece.left) * canvas_.hairline(), YOf(frame.range.length()),
            box_.left + static_cast<float>(piece.right) * canvas_.hairline(), box_.bottom};
    const float middle = (bar.left + bar.right) / 2;
    const float marker = std::max(std::min(middle, box_.right - 4), box_.left + 4);
    if (frame.status == Frame::Status::kDropped) {
      if (HasRoomForMarker(marker)) PaintDroppedMarker({marker, box_.bottom - 5}, canvas_);
      return;
    }
    if (bar.width() >= 5) bar.right -= canvas_.hairline();
    if (frame.is_late() && bar.width() < 2) {
      bar.left = std::max(box_.left, middle - 1);
      bar.right = std::min(box_.right, middle + 1);
    }
    PaintBar(bar, frame.status, theme_, canvas_);
    if (frame.is_late() && !is_flat_ && HasRoomForMarker(marker))
      PaintLateMarker({marker, bar.top - 2}, theme_, canvas_);
    if (const PathArea* path = view_.followed_path(); path != nullptr && path->path.target.frame == number)
      canvas_.Outline({bar.left + 1, bar.top + 1, bar.right - 1, bar.bottom - 1}, theme_.text, 1);
    if (bar.width() >= 56 && box_.height() >= 11) PaintLabel(number, bar);
  }

  // At the foot of the bar, or above it if the bar is too low. Either way clear of the line.
  void PaintLabel(uint32_t number, Box bar) {
    constexpr float kLineHeight = 14;
    const Frame& frame = chart_.frames.all[number];
    const float line = series_.line > 0 ? YOf(series_.line) : bar.top;
    float y = bar.bottom - kLineHeight / 2;
    if (std::max(line, bar.top) > bar.bottom - kLineHeight)
      y = (line - bar.top > kLineHeight ? line : std::min(line, bar.top)) - kLineHeight / 2 - 1;
    if (is_flat_) y = bar.middle();
    const Color color = y > bar.top ? ReadableOn(ColorOf(frame.status, theme_)) : theme_.faint_text;
    const std::string length = FormatDuration(frame.range.length());
    const std::string whole =
        AreFramesNumbered(chart_.frames)
            ? fmt::format("{} · {}", Capitalised(FrameName(view_.trace(), chart_.frames, number)), length)
            : length;
    const bool is_beside_marker = frame.is_late() && y < bar.top;
    const float room = is_beside_marker ? bar.width() / 2 - 10 : bar.width() - 6;
    for (const std::string& text : {whole, length}) {
      if (canvas_.metrics().WidthOf(text, Font::kSmall) <= room)
        return canvas_.Label({bar.left + 4, y}, room, text, color, Font::kSmall);
    }
  }

  const View& view_;
  const FrameChart& chart_;
  const Lane& lane_;
  const FrameChart::Series& series_;
  Canvas& canvas_;
  const Theme& theme_;
  const bool is_flat_;
  const Box box_;
  const Columns columns_;
  float last_marker_ = 0;
};

}  // namespace

void PaintFrames(const View& view, const Placed& place, Canvas& canvas) {
  ChartPainter(view, *place.lane, view.range(), place.box, true, canvas).Paint();
}

void PaintFrameBars(const View& view, const Lane& lane, TimeRange range, Box box, Canvas& canvas) {
  ChartPainter(view, lane, range, box, false, canvas).Paint();
}

void PaintFrameLegend(const View& view, Box box, Canvas& canvas) {
  const Theme& theme = ThemeFor(view.options.dark);
  const float y = box.middle();
  float x = box.right;
  for (const Frame::Status status :
       {Frame::Status::kIdle, Frame::Status::kShutdown, Frame::Status::kStartUp, Frame::Status::kPartial,
        Frame::Status::kDropped, Frame::Status::kLate, Frame::Status::kOnTime}) {
    const auto has_some = [&](const FrameChart::Series& series) {
      return !series.lengths[static_cast<size_t>(status)].empty();
    };
    if (std::ranges::none_of(view.chart()->series, has_some)) continue;
    const float width = canvas.metrics().WidthOf(NameOf(status), Font::kSmall);
    x -= width + 24;
    if (x < box.left) return;
    canvas.Label({x + 14, y}, width + 1, NameOf(status), theme.faint_text, Font::kSmall);
    if (status == Frame::Status::kDropped) {
      PaintDroppedMarker({x + 5, y}, canvas);
    } else {
      PaintBar({x, y - 5, x + 10, y + 5}, status, theme, canvas);
    }
  }
}

std::array<std::string, 2> FiguresOfFrames(const FrameChart& chart, const Lane& lane, TimeRange range) {
  std::array<size_t, Frame::kStatuses> counts{};
  Duration longest = 0;
  for (const Band& band : lane.bands) {
    const Track::Span span = band.track.Within(range);
    counts[band.row] = span.count();
    if (span.count() == 0) continue;
    const Frame& frame = chart.frames.all[band.track.IdOf(chart.series[lane.id].Longest(band, span))];
    if (frame.is_judged()) longest = std::max(longest, frame.range.length());
  }
  const auto count = [&](Frame::Status status) { return counts[static_cast<size_t>(status)]; };
  const size_t whole = std::accumulate(counts.begin(), counts.end(), size_t{0}) -
                       count(Frame::Status::kDropped) - count(Frame::Status::kPartial);
  std::string second = longest > 0 ? "longest " + FormatDuration(longest) : "";
  if (count(Frame::Status::kDropped) > 0)
    second +=
        fmt::format("{}{} dropped", second.empty() ? "" : " · ", FormatCount(count(Frame::Status::kDropped)));
  return {fmt::format("{} · {} late",
                      Counted(whole, NounOf(chart.frames.streams[chart.series[lane.id].stream].unit)),
                      FormatCount(count(Frame::Status::kLate))),
          second};
}

}  // namespace stallscope::timeline
