#include "timeline/paint.h"

#include <cmath>

#include "base/parallel.h"
#include "timeline/chart_lanes.h"

namespace stallscope::timeline {
namespace {

constexpr float kLeastLabelWidth = 12;
constexpr float kLeastInterruptShare = 0.2F;

float ShadeOf(float share) {
  constexpr float kShades = 6;
  return std::ceil(share * kShades) / kShades;
}

// In a wide view a thread may run for little of the time, and yet throughout its zones.
bool AreMostlyStalled(const Track& zones, const Track& runs, TimeRange range) {
  return zones.BusyWithin(range) / 2 > runs.BusyWithin(range);
}

class LanePainter {
 public:
  LanePainter(const View& view, const Placed& place, Canvas& canvas)
      : view_(view),
        trace_(view.trace()),
        place_(place),
        canvas_(canvas),
        theme_(ThemeFor(view.options.dark)),
        background_(theme_.LaneBackground(place.area->tint)),
        columns_{view.range(), std::max(1, static_cast<int>(std::lround(place.box.width() * view.scale())))} {
  }

  void Paint() {
    const Lane& lane = *place_.lane;
    const Box& box = place_.box;
    canvas_.Add({box, background_});
    PaintMargins(view_, place_, canvas_);
    if (lane.kind == Lane::Kind::kThread) PaintLifetime(trace_.threads[static_cast<ThreadId>(lane.id)]);
    if (lane.kind == Lane::Kind::kIdle) PaintBusyTime(trace_.scheduling.cpus[lane.id]);
    if (lane.kind == Lane::Kind::kFrames) PaintFrames(view_, place_, canvas_);
    if (lane.kind == Lane::Kind::kChart) PaintChart(view_, place_, canvas_);
    for (const Band& band : lane.bands) {
      if (band.item == Item::kFrame || (band.item == Item::kIdle && band.row > 0)) continue;
      const Box strip = place_.BoxOf(band);
      if (strip.height() > 0 && strip.bottom > canvas_.clip().top && strip.top < canvas_.clip().bottom)
        PaintBand(band, strip);
    }
    if (lane.kind == Lane::Kind::kIdle) PaintUnknownTime(trace_.scheduling.cpus[lane.id]);
    if (lane.kind == Lane::Kind::kThread && !place_.hides_stacks) view_.stacks.Paint(view_, place_, canvas_);
    if (view_.selected() && view_.selected()->place.lane == &lane) MarkSelected(*view_.selected());
    for (const Box outline : outlines_) canvas_.Outline(outline, theme_.picked, 1.5F);
    for (const float x : {box.left - canvas_.hairline(), box.right})
      canvas_.Add({{x, box.top, x + canvas_.hairline(), box.bottom}, theme_.line});
    if (lane.kind != Lane::Kind::kIdle) canvas_.HorizontalLine(3, view_.width(), box.bottom, theme_.line);
  }

 private:
  float XOfColumn(double column) const {
    return place_.box.left + static_cast<float>(column) * canvas_.hairline();
  }
  float XOf(Time ts) const { return std::clamp(view_.XOf(ts), place_.box.left, place_.box.right); }

  ItemStyle StyleFor(Item item, uint32_t id) {
    if (item != Item::kIdle) return StyleOf(trace_, theme_, place_, item, id);
    if (!idle_style_) idle_style_ = StyleOf(trace_, theme_, place_, item, 0);
    return *idle_style_;
  }

  // What has no bar of its own to outline: a wait, an instant, or a run in a crowd.
  void MarkSelected(const Hit& hit) {
    std::optional<TimeRange> range;
    const auto thread = static_cast<ThreadId>(place_.lane->id);
    if (hit.item == Item::kWait) range = RangeOfWait(trace_, thread, hit.id);
    if (hit.item == Item::kRun && outlines_.empty()) range = trace_.scheduling.RunOf(thread, hit.id).range;
    if (hit.item == Item::kIdle && outlines_.empty())
      range = trace_.scheduling.cpus[place_.lane->id].RunAt(hit.id).range;
    std::optional<Time> ts;
    if (hit.item == Item::kSample) ts = trace_.samples[hit.id].ts;
    if (hit.item == Item::kStackWalk) ts = trace_.stack_walks[hit.id].ts;
    if (hit.item == Item::kVsync)
      ts = trace_.gpu.displays[static_cast<DisplayId>(place_.lane->id)].vsyncs[hit.id];
    if (ts) range = {*ts, *ts + 1};
    if (!range || !range->Overlaps(view_.range())) return;
    Box box = place_.BoxOf({*hit.item});
    box.left = XOf(range->start);
    box.right = std::max(XOf(range->end), box.left + (ts ? 2.0F : 1.0F));
    if (hit.item == Item::kWait) canvas_.Add({box, WithAlpha(theme_.picked, 0.12F)});
    outlines_.push_back(box);
  }

  void PaintLifetime(const Thread& thread) {
    if (place_.lane->TrackOf(Item::kRun).empty() && place_.rows > 0) return;
    const Box strip = place_.BoxOf({Item::kRun});
    canvas_.Add({{strip.left, strip.middle() - 0.5F, strip.right, strip.middle() + 0.5F}, theme_.lifetime});
    canvas_.Add({{thread.start == kNoTime ? strip.left : XOf(thread.start), strip.top + 3,
                  thread.end == kNoTime ? strip.right : XOf(thread.end), strip.bottom - 3},
                 theme_.lifetime});
  }

  // The idle times are painted over it.
  void PaintBusyTime(const Cpu& cpu) {
    const Box strip = place_.BoxOf({Item::kIdle});
    canvas_.Add({{XOf(cpu.covered.start), strip.top, XOf(cpu.covered.end), strip.bottom},
                 theme_.cpus[cpu.index % theme_.cpus.size()]});
  }

  // It would look busy otherwise.
  void PaintUnknownTime(const Cpu& cpu) {
    const auto mark = [&](float left, float right, Color color, const char* text) {
      const Box box{left, place_.box.top + 1, right, place_.box.bottom - 1};
      canvas_.Add({box, background_});
      canvas_.Add({box, WithAlpha(color, 0.4F), Fill::kDiagonal});
      if (box.width() > 90) canvas_.Label({left + 4, box.middle()}, box.width(), text, color, Font::kSmall);
    };
    ForEachPiece(place_.lane->TrackOf(Item::kIdle, 1), columns_, [&](const Piece& piece) {
      if (piece.share >= 0.5F)
        mark(XOfColumn(piece.left), XOfColumn(piece.right), theme_.faint_text, "not recorded");
    });
    const bool is_lost = OverlapsAny(cpu.gaps, {view_.range().start, cpu.covered.start});  // Labelled below.
    mark(place_.box.left, cpu.switches.empty() ? place_.box.right : XOf(cpu.covered.start), theme_.faint_text,
         is_lost ? "" : "not recorded");
    if (trace_.info.part.end < trace_.info.range.end)
      mark(XOf(trace_.info.part.end), place_.box.right, theme_.faint_text, "still loading");
    for (auto gap = FirstEndingAfter(cpu.gaps, view_.range().start);
         gap != cpu.gaps.end() && gap->start < view_.range().end;) {
      const float right = std::min(std::max(XOf(gap->end), XOf(gap->start) + 2), place_.box.right);
      mark(XOf(gap->start), right, theme_.alert, "events lost");
      gap = std::max(gap + 1, FirstEndingAfter(cpu.gaps, view_.TimeAt(right)));
    }
  }

  const Buckets* BucketsOf(const Band& band) const {
    return BucketsFor(trace_, *place_.lane, band, columns_);
  }

  void PaintBand(const Band& band, Box strip) {
    if (IsInstant(band.item)) return PaintInstants(band, strip);
    if (IsInterrupt(band.item) && !HasBusyColumn(band.track, columns_, kLeastInterruptShare)) return;
    if (const Buckets* buckets = MayHoldSelection() ? nullptr : BucketsOf(band)) {
      PaintBuckets(band, *buckets, strip);
    } else {
      PaintPieces(band, strip);
    }
    if (band.item == Item::kZone) HatchStalls(band, strip);
    if (band.item == Item::kSegment) LabelSegments(band, strip);
  }

  // A packet is outlined in each queue that it went through.
  bool MayHoldSelection() const {
    const auto is_queue = [](const Lane* lane) {
      return lane != nullptr && (lane->kind == Lane::Kind::kHardwareQueue ||
                                 lane->kind == Lane::Kind::kFlipQueue || lane->kind == Lane::Kind::kContext);
    };
    const std::optional<Hit>& hit = view_.selected();
    return hit && (hit->place.lane == place_.lane || (is_queue(hit->place.lane) && is_queue(place_.lane)));
  }

  Box BoxOfColumns(double left, double right, Box strip) const {
    return {XOfColumn(left), strip.top, XOfColumn(right), strip.bottom};
  }

  void PaintPieces(const Band& band, Box strip) {
    ForEachPiece(band.track, columns_, [&](const Piece& piece) {
      const Box box = BoxOfColumns(piece.left, piece.right, strip);
      if (piece.span.count() == 1 && piece.right - piece.left > 1) {
        PaintItem(band, piece.span.first, box);
      } else {
        PaintDense(band, piece, box);
      }
      if (band.item == Item::kRun && piece.share >= 0.5F) NoteRunning(box);
    });
  }

  void PaintBuckets(const Band& band, const Buckets& buckets, Box strip) {
    constexpr uint32_t kCrowd = UINT32_MAX;
    struct Stretch {
      int left = 0;
      int right = 0;
      float shade = 0;
      uint32_t id = 0;
    } open;
    const auto paint_open = [&] {
      if (open.right == 0) return;
      const bool is_crowd = open.id == kCrowd;
      const Box box = BoxOfColumns(open.left, open.right, strip);
      const Color color = is_crowd ? theme_.dense : StyleFor(band.item, open.id).color;
      canvas_.Add({box, band.item == Item::kIdle ? WithAlpha(color, open.shade)
                                                 : Shaded(color, open.shade, is_crowd)});
      if (band.item == Item::kRun && open.shade > 0.5F) NoteRunning(box);
    };
    buckets.ForEachColumn(columns_, [&](const Buckets::Column& column) {
      const float shade = ShadeOf(column.share);
      const uint32_t id = band.item == Item::kRun && column.is_crowded ? kCrowd : column.id;
      if (column.number != open.right || shade != open.shade || id != open.id) {
        paint_open();
        open = {column.number, column.number, shade, id};
      }
      ++open.right;
    });
    paint_open();
    if (band.item != Item::kIdle) PaintLongItems(band, strip);
  }

  void PaintLongItems(const Band& band, Box strip) {
    for (std::vector<Track::Span> spans{band.track.Within(view_.range())}; !spans.empty();) {
      const Track::Span span = spans.back();
      spans.pop_back();
      if (band.track.TotalOf(span.first, span.last) <= columns_.LongestShared()) continue;
      const size_t index = band.track.Longest(span);
      const TimeRange range = band.track.RangeOf(index);
      if (range.length() <= columns_.LongestShared()) continue;
      const TimeRange shown = range.ClippedTo(columns_.range);
      PaintItem(band, index, BoxOfColumns(columns_.Of(shown.start), columns_.Of(shown.end), strip));
      spans.insert(spans.end(), {{span.first, index}, {index + 1, span.last}});
    }
  }

  Color Shaded(Color color, float shade, bool is_crowd) const {
    const float least = is_crowd ? 0.2F : 0.5F;
    return Mix(background_, color, least + (1 - least) * shade);
  }

  // Timer interrupts cut a zone's work into many segments, which get one label between them.
  void LabelSegments(const Band& band, Box strip) {
    const std::vector<PathSegment>& segments = place_.path->path.segments;
    std::optional<std::pair<uint32_t, Box>> open;
    ForEachPiece(band.track, columns_, [&](const Piece& piece) {
      const Box box = BoxOfColumns(piece.left, piece.right, strip);
      const uint32_t id = band.track.IdOf(band.track.Longest(piece.span));
      const PathSegment& segment = segments[id];
      const bool is_tick = segment.state == PathState::kInterrupt && box.width() < kLeastLabelWidth;
      if (open && segments[open->first].state == PathState::kRunning &&
          (is_tick || segment.state == PathState::kRunning) && segments[open->first].zone == segment.zone &&
          segments[open->first].thread == segment.thread) {
        open->second.right = box.right;
        return;
      }
      if (open) LabelItem(band.item, open->first, open->second);
      open.reset();
      if (piece.span.count() == 1) open = {id, box};
    });
    if (open) LabelItem(band.item, open->first, open->second);
  }

  void PaintInstants(const Band& band, Box strip) {
    const bool is_dense = static_cast<float>(band.track.Within(view_.range()).count()) > strip.width() / 6;
    const bool is_tall = band.item == Item::kVsync || band.item == Item::kLink;
    if (is_dense && is_tall) strip.bottom = strip.top + 3;
    const Color color = StyleOf(trace_, theme_, place_, band.item, 0).color;
    const float width =
        is_dense || band.item == Item::kVsync ? canvas_.hairline() : (band.item == Item::kLink ? 1.5F : 2);
    if (const Buckets* buckets = is_dense ? BucketsOf(band) : nullptr) {
      return buckets->ForEachColumn(columns_, [&](const Buckets::Column& column) {
        canvas_.Add({BoxOfColumns(column.number, column.number + 1, strip), color});
      });
    }
    ForEachPiece(band.track, columns_, [&](const Piece& piece) {
      canvas_.Add({{XOfColumn(piece.left), strip.top,
                    is_dense ? XOfColumn(piece.right) : XOfColumn(piece.left) + width, strip.bottom},
                   color});
    });
  }

  // The darker, the busier; even the shortest item stays visible, except an interrupt among many.
  void PaintDense(const Band& band, const Piece& piece, Box box) {
    const float share = ShadeOf(piece.share);
    if (IsInterrupt(band.item)) {
      if (piece.share >= kLeastInterruptShare)
        canvas_.Add({box, WithAlpha(StyleOf(trace_, theme_, place_, band.item, 0).color, share)});
      return;
    }
    const bool is_crowd = band.item == Item::kRun && piece.span.count() > 2;
    const size_t shown =
        is_crowd || band.item == Item::kIdle ? piece.span.first : band.track.Longest(piece.span);
    const Color color = is_crowd ? theme_.dense : StyleFor(band.item, band.track.IdOf(shown)).color;
    if (band.item == Item::kFlip && piece.span.count() == 1) {
      canvas_.Add({{std::max(place_.box.left, box.left - 1), box.top,
                    std::min(place_.box.right, box.right + 1), box.bottom},
                   color});
    } else if (band.item == Item::kIdle) {
      canvas_.Add({box, WithAlpha(color, share)});  // Adds to a long idle time that ends in this column.
    } else {
      canvas_.Add({box, Shaded(color, share, is_crowd)});
    }
    if (view_.selected() && IsSelected(view_, place_, band.item, band.track.IdOf(shown)))
      outlines_.push_back(box);
  }

  void PaintItem(const Band& band, size_t index, Box box) {
    const uint32_t id = band.track.IdOf(index);
    const ItemStyle style = StyleFor(band.item, id);
    if (box.width() >= 4 && band.item != Item::kSegmentThread && band.item != Item::kIdle &&
        index + 1 < band.track.size() && XOf(band.track.StartOf(index + 1)) - box.right < 1)
      box.right -= canvas_.hairline();
    const bool is_interrupt = IsInterrupt(band.item);
    canvas_.Add({box, is_interrupt ? WithAlpha(style.color, box.width() < 4 ? 1 : 0.3F) : style.color});
    if (style.pattern != Fill::kSolid && box.width() >= 4) {
      Box patterned = box;
      if (style.pattern_from != kNoTime) patterned.left = std::max(box.left, XOf(style.pattern_from));
      canvas_.Add({patterned, is_interrupt ? style.color : HatchOn(style.color), style.pattern});
    }
    // All interrupts of one source have one id.
    if (view_.selected() && IsSelected(view_, place_, band.item, id) &&
        (!is_interrupt || band.track.Find(view_.selected()->ts, columns_.LongestShared()) == index))
      outlines_.push_back(box);
    if (band.item != Item::kSegment) LabelItem(band.item, id, box);
  }

  void LabelItem(Item item, uint32_t id, Box box) {
    if (box.width() < kLeastLabelWidth || box.height() < 11) return;
    const Font font = box.height() >= 17 ? Font::kNormal : Font::kSmall;
    // On a dark theme the stalled part of a zone is dark, and its label must read on both parts.
    const bool is_dimmed =
        item == Item::kZone && theme_.dark && IsStalledAt(box.left + std::min(24.0F, box.width() / 2));
    canvas_.Label({box.left + 3, box.middle()}, box.width() - 4, LabelOf(view_, place_, item, id),
                  is_dimmed ? theme_.text : ReadableOn(StyleOf(trace_, theme_, place_, item, id).color),
                  font);
  }

  void NoteRunning(Box box) {
    if (running_.empty() || box.left - running_.back().second > 1) running_.emplace_back(box.left, box.right);
    running_.back().second = box.right;
  }

  bool IsStalledAt(float x) const {
    const auto run = std::ranges::upper_bound(running_, x, {}, [](const auto& span) { return span.second; });
    return !place_.lane->TrackOf(Item::kRun).empty() && (run == running_.end() || run->first > x);
  }

  // Before a thread's first run, the trace does not say whether it was stalled.
  void HatchStalls(const Band& band, Box strip) {
    const Track& runs = place_.lane->TrackOf(Item::kRun);
    if (runs.empty()) return;
    if (place_.BoxOf({Item::kRun}).bottom <= canvas_.clip().top && running_.empty()) {
      ForEachPiece(runs, columns_, [&](const Piece& piece) {
        if (piece.share >= 0.5F) NoteRunning({XOfColumn(piece.left), 0, XOfColumn(piece.right), 0});
      });
    }
    float left = XOf(runs.RangeOf(0).start);
    for (size_t next = 0; next <= running_.size(); ++next) {
      const float right = next < running_.size() ? running_[next].first : strip.right;
      if (right - left >= 1.5F &&
          AreMostlyStalled(band.track, runs, {view_.TimeAt(left), view_.TimeAt(right)})) {
        // In the colour of the background, so that they show only where there is a zone.
        canvas_.Add({{left, strip.top, right, strip.bottom}, WithAlpha(background_, 0.5F)});
        if (right - left >= 4)
          canvas_.Add(
              {{left, strip.top, right, strip.bottom}, WithAlpha(background_, 0.75F), Fill::kDiagonal});
      }
      if (next < running_.size()) left = running_[next].second;
    }
  }

  const View& view_;
  const Trace& trace_;
  const Placed& place_;
  Canvas& canvas_;
  const Theme& theme_;
  const Color background_;
  const Columns columns_;
  std::vector<std::pair<float, float>> running_;  // Where the thread mostly ran.
  std::vector<Box> outlines_;
  std::optional<ItemStyle> idle_style_;
};

}  // namespace

DrawList Paint(const View& view, const FontMetrics& metrics) {
  const Layout layout = view.Arrange();
  const Theme& theme = ThemeFor(view.options.dark);
  DrawList list{view.width(), view.height()};
  std::vector<const Placed*> visible;
  float bottom = kRulerHeight;
  const auto add = [&](const Placed& place) {
    const Box clip{0, std::max(place.box.top, place.scrolls ? layout.scroll_top : 0), view.width(),
                   std::min(place.box.bottom, view.height())};
    if (clip.height() <= 0) return;
    visible.push_back(&place);
    list.layers.push_back({clip});
    bottom = std::max(bottom, clip.bottom);
  };
  for (const Placed& place : layout.placed) add(place);
  if (layout.pinned) add(*layout.pinned);
  ParallelFor(visible.size(), [&](size_t index) {
    Canvas canvas(list.layers[index], metrics, view.scale());
    if (visible[index]->lane == nullptr) return PaintHeading(view, *visible[index], canvas);
    LanePainter(view, *visible[index], canvas).Paint();
  });

  Canvas frame(list.layers.emplace_back(Layer{{0, 0, view.width(), view.height()}}), metrics, view.scale());
  frame.Add({{0, bottom, view.width(), view.height()}, theme.background});
  frame.HorizontalLine(0, view.width(), layout.scroll_top, Mix(theme.line, theme.faint_text, 0.6F));
  PaintRuler(view, AxisOf(view), frame);
  Canvas overlay(list.layers.emplace_back(Layer{{view.plot().left, 0, view.plot().right, view.height()}}),
                 metrics, view.scale());
  PaintRoute(view, layout, overlay);
  PaintOverlay(view, layout, overlay);
  return list;
}

}  // namespace stallscope::timeline
