// Draws the followed path over the lanes: a line along each lane that it stays in, and an arrow to the next.
#include <fmt/core.h>

#include <cmath>

#include "base/text.h"
#include "timeline/paint.h"

namespace stallscope::timeline {
namespace {

constexpr float kCellWidth = 8;       // Stops that start within one cell are too close for an arrow each.
constexpr size_t kMostCloseHops = 3;  // More in a row are drawn as one box.
constexpr float kLineWidth = 3;

class RoutePainter {
 public:
  RoutePainter(const View& view, const Layout& layout, Canvas& canvas)
      : view_(view),
        layout_(layout),
        canvas_(canvas),
        path_(*view.followed_path()),
        stops_(path_.route.stops),
        theme_(ThemeFor(view.options.dark)),
        color_(Mix(theme_.AccentOf(Tint::kPath), theme_.text, 0.3F)),
        plot_(view.plot()) {
    for (const Placed& place : layout.placed) {
      if (place.lane != nullptr) places_[{place.lane->kind, place.lane->id}] = &place;
    }
  }

  void Paint() {
    // Zoomed far out, the arrows would only be a smear.
    const TimeRange whole = path_.path.target.range;
    if (view_.XOf(whole.end) - view_.XOf(whole.start) < 4 * kCellWidth) return;
    PaintCulprit();
    Track::Span close{0, 0};
    ForEachPiece(stops_, ColumnsOf(kCellWidth), [&](const Piece& piece) {
      if (close.count() == 0) close = {piece.span.first, piece.span.first};
      if (piece.span.count() > 1 || WidthOf(stops_.RangeOf(piece.span.first)) < 1.5F * kCellWidth) {
        close.last = piece.span.last;
        return;
      }
      PaintClose(std::exchange(close, {0, 0}));
      PaintStop(piece.span.first);
    });
    PaintClose(close);
  }

 private:
  Columns ColumnsOf(float width) const {
    return {view_.range(), std::max(1, static_cast<int>(plot_.width() / width))};
  }
  float WidthOf(TimeRange range) const { return view_.XOf(range.end) - view_.XOf(range.start); }

  const Placed* PlaceOf(uint32_t segment) const {
    const std::optional<LaneKey> lane = path_.route.LaneOf(view_.trace(), path_.path.segments[segment]);
    auto found = lane ? places_.find(*lane) : places_.end();
    // If whoever held its core is hidden, the line stays on the thread that waited.
    if (const PathSegment& own = path_.path.segments[segment];
        found == places_.end() && own.state == PathState::kContention)
      found = places_.find({LaneKind::kThread, Index(own.walked)});
    return found == places_.end() ? nullptr : found->second;
  }

  // Along the edge that hides nothing. At the edge of the scrolling part, if the lane is out of sight.
  float YOf(const Placed& place) const {
    const float y = place.lane->kind == LaneKind::kThread ? place.box.top + 2 : place.box.bottom - 3;
    return place.scrolls ? std::max(std::min(y, plot_.bottom - 2), layout_.scroll_top + 2) : y;
  }

  void PaintLine(float left, float right, const Placed& place) {
    const float y = YOf(place);
    const bool is_in_sight = place.box.top <= y && y < place.box.bottom;
    canvas_.Add({{left, y - kLineWidth / 2, std::max(right, left + 1), y + kLineWidth / 2},
                 is_in_sight ? color_ : WithAlpha(color_, 0.35F)});
  }

  void PaintStop(size_t index) {
    const Placed* place = PlaceOf(stops_.IdOf(index));
    const TimeRange range = stops_.RangeOf(index);
    // The arrows to and from a stop without width would lie on one another.
    if (place == nullptr || WidthOf(range) < 1.5F) return;
    const Point start{view_.XOf(range.start), YOf(*place)};
    if (reached_ && reached_->y != start.y) canvas_.Arrow(*reached_, start, color_, 0.75F);
    reached_ = {view_.XOf(range.end), start.y};
    PaintLine(start.x, reached_->x, *place);
  }

  void PaintClose(Track::Span span) {
    if (span.count() <= kMostCloseHops) {
      for (size_t index = span.first; index < span.last; ++index) PaintStop(index);
      return;
    }
    const TimeRange range =
        TimeRange{stops_.RangeOf(span.first).start, stops_.RangeOf(span.last - 1).end}.ClippedTo(
            view_.range());
    Box box{view_.XOf(range.start), plot_.bottom, view_.XOf(range.end), 0};
    // One arrow each way says enough about a knot that has no width.
    if (box.width() < 2 * kCellWidth || range.empty()) return PaintStop(stops_.Longest(span));
    const int count = static_cast<int>(box.width() / 2);
    const float step = box.width() / static_cast<float>(count);
    ForEachPiece(stops_, {range, count}, [&](const Piece& piece) {
      const Placed* place = PlaceOf(stops_.IdOf(stops_.Longest(piece.span)));
      if (place == nullptr) return;
      PaintLine(box.left + static_cast<float>(piece.left) * step,
                box.left + static_cast<float>(piece.right) * step, *place);
      box.top = std::min(box.top, YOf(*place));
      box.bottom = std::max(box.bottom, YOf(*place));
    });
    if (box.height() < 0) return;
    const auto nearest = [&](float y) { return std::clamp(y, box.top, box.bottom); };
    if (reached_) canvas_.Arrow(*reached_, {box.left, nearest(reached_->y)}, color_, 0.75F);
    const Placed* last = PlaceOf(stops_.IdOf(span.last - 1));
    reached_ = {box.right, last == nullptr ? box.bottom : nearest(YOf(*last))};
    canvas_.Add({box, WithAlpha(color_, 0.14F)});
    PaintTag(box, fmt::format("{} hops", FormatCount(span.count())));
  }

  void PaintTag(Box over, const std::string& text) {
    const float width = canvas_.metrics().WidthOf(text, Font::kSmall) + 8;
    if (width > over.width()) return;
    const float left = over.left + (over.width() - width) / 2;
    canvas_.Add({{left, over.top - 7, left + width, over.top + 7}, color_});
    canvas_.Label({left + 4, over.top}, width, text, ReadableOn(color_), Font::kSmall);
  }

  // Stretches that touch on the screen share an outline.
  void PaintCulprit() {
    const Track& culprit = path_.route.culprit;
    std::vector<std::pair<const Placed*, TimeRange>> marks;
    ForEachPiece(culprit, ColumnsOf(kCellWidth), [&](const Piece& piece) {
      const Placed* place = PlaceOf(culprit.IdOf(culprit.Longest(piece.span)));
      const TimeRange range{culprit.RangeOf(piece.span.first).start,
                            culprit.RangeOf(piece.span.last - 1).end};
      if (marks.empty() || marks.back().first != place ||
          WidthOf({marks.back().second.end, range.start}) > kCellWidth)
        marks.emplace_back(place, range);
      marks.back().second.end = range.end;
    });
    for (const auto& [place, range] : marks) {
      if (place == nullptr) continue;
      const Box box{view_.XOf(range.start),
                    std::max(place->box.top + 1, place->scrolls ? layout_.scroll_top : 0),
                    view_.XOf(range.end),
                    place->box.bottom - 1 - (place->hides_stacks ? 0 : view_.stacks.HeightOf(*place->lane))};
      if (box.height() <= 0) continue;
      canvas_.Add({box, WithAlpha(theme_.alert, 0.1F)});
      canvas_.Outline(box, theme_.alert, 2);
    }
  }

  const View& view_;
  const Layout& layout_;
  Canvas& canvas_;
  const PathArea& path_;
  const Track& stops_;
  const Theme& theme_;
  const Color color_;
  const Box plot_;
  std::map<LaneKey, const Placed*> places_;
  std::optional<Point> reached_;
};

}  // namespace

void PaintRoute(const View& view, const Layout& layout, Canvas& canvas) {
  if (view.followed_path() != nullptr) RoutePainter(view, layout, canvas).Paint();
}

}  // namespace stallscope::timeline
