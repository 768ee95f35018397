#include "timeline/stack_rows.h"

#include <fmt/core.h>

#include <cmath>

#include "analysis/stacks/profile.h"
#include "analysis/stacks/stack_bars.h"
#include "base/parallel.h"
#include "report/words.h"
#include "timeline/call_style.h"
#include "timeline/canvas.h"
#include "timeline/hit.h"
#include "timeline/tooltip.h"

namespace stallscope::timeline {

struct ThreadStacks {
  StackRows::Order order;
  Duration period = 0;
  stacks::BarCalls tree;
  std::vector<Track> rows;  // Their ids are nodes of the tree.
  // A bar's number counts through all rows. With one more at the end.
  std::vector<size_t> first_bars{0};
  Track off_core;

  ThreadId thread() const { return static_cast<ThreadId>(order.lane->id); }
  const stacks::Call& CallAt(uint32_t node) const { return tree.calls[tree.nodes[node].call]; }
};

namespace {

constexpr float kStackRowHeight = 13;
constexpr float kStackRowsMargin = 2;
constexpr float kLinksLeft = 23;
constexpr size_t kMostStackRows = 128;

std::shared_ptr<const ThreadStacks> BuildThreadStacks(const Trace& trace, const StackRows::Order& order,
                                                      Duration period) {
  auto built = std::make_shared<ThreadStacks>(ThreadStacks{order, period});
  const Track& track = order.lane->TrackOf(Item::kSample);
  std::vector<const Sample*> samples;
  for (size_t i = 0; i < track.size(); ++i) {
    if (const Sample& sample = trace.samples[track.IdOf(i)]; !sample.in_interrupt) samples.push_back(&sample);
  }
  const stacks::BarVisitor visit{[&](size_t row, TimeRange range, uint32_t node) {
                                   if (row >= kMostStackRows) return;
                                   if (row >= built->rows.size()) built->rows.resize(row + 1);
                                   built->rows[row].Add(range, node);
                                 },
                                 [&](TimeRange range) { built->off_core.Add(range, 0); }};
  built->tree = FindStackBars(trace, built->thread(), samples, period, order.rows, visit);
  built->off_core.Finish();
  for (Track& row : built->rows) {
    row.Finish();
    built->first_bars.push_back(built->first_bars.back() + row.size());
  }
  return built;
}

Box BoxOfStackRow(const ThreadStacks& built, const Placed& place, size_t row) {
  const float top =
      place.box.bottom - kStackRowsMargin - static_cast<float>(built.rows.size() - row) * kStackRowHeight;
  return {place.box.left, top, place.box.right, top + kStackRowHeight - 1};
}

struct StackLink {
  const char* text;
  StackRows::Mode mode;
  Box box;
};

std::array<StackLink, 2> LinksOf(const ThreadStacks& built, const Placed& place) {
  const Box row = BoxOfStackRow(built, place, 0);
  const auto box = [&](float left, float right) {
    return Box{kLinksLeft + left, row.top, std::min(kLinksLeft + right, place.box.left), row.bottom};
  };
  return {{built.order.rows ? StackLink{"Whole stacks", StackRows::Mode::kAll, box(0, 80)}
                            : StackLink{"Fewer rows", StackRows::Mode::kFew, box(0, 80)},
           {"Hide", StackRows::Mode::kOff, box(84, 118)}}};
}

class StackRowPainter {
 public:
  StackRowPainter(const View& view, const Placed& place, const ThreadStacks& built, Canvas& canvas)
      : view_(view),
        place_(place),
        built_(built),
        canvas_(canvas),
        theme_(ThemeFor(view.options.dark)),
        background_(theme_.LaneBackground(place.area->tint)),
        columns_{view.range(), std::max(1, static_cast<int>(std::lround(place.box.width() * view.scale())))} {
  }

  void Paint() {
    for (size_t row = 0; row < built_.rows.size(); ++row) {
      const Box strip = BoxOfStackRow(built_, place_, row);
      if (strip.bottom > canvas_.clip().top && strip.top < canvas_.clip().bottom) PaintRow(row, strip);
    }
    HatchWaits();
    OutlineSelected();
    for (const StackLink& link : LinksOf(built_, place_))
      canvas_.Label({link.box.left, link.box.middle()}, link.box.width(), link.text,
                    Mix(theme_.faint_text, theme_.selection, 0.6F), Font::kSmall);
  }

 private:
  Box BoxOf(double left, double right, Box strip) const {
    return {strip.left + static_cast<float>(left) * canvas_.hairline(), strip.top,
            strip.left + static_cast<float>(right) * canvas_.hairline(), strip.bottom};
  }

  // Paler than a zone, with a line of the full colour on top: it is inferred, and a zone is measured.
  void PaintRow(size_t row, Box strip) {
    const Track& track = built_.rows[row];
    // Bars of one function that all but touch have one label between them.
    const stacks::Call* named = nullptr;
    Box stretch;
    ForEachPiece(track, columns_, [&](const Piece& piece) {
      const size_t index = piece.span.count() == 1 ? piece.span.first : track.Longest(piece.span);
      const stacks::Call& call = built_.CallAt(track.IdOf(index));
      const Color hue = HueOf(call, theme_);
      Box box = BoxOf(piece.left, piece.right, strip);
      if (&call != named || box.left - stretch.right > 2) {
        if (named != nullptr) Label(*named, stretch);
        std::tie(named, stretch) = std::pair(&call, box);
      }
      if (piece.share >= 0.5F) stretch.right = box.right;
      if (box.width() >= 4) box.right -= canvas_.hairline();
      canvas_.Add({box, Mix(background_, hue, piece.share < 0.5F ? 0.4F : 0.62F)});
      if (box.width() >= 3) canvas_.Add({{box.left, box.top, box.right, box.top + 1}, hue});
    });
    if (named != nullptr) Label(*named, stretch);
  }

  void Label(const stacks::Call& call, Box box) {
    constexpr float kLeastLabelled = 24;
    if (box.width() < kLeastLabelled) return;
    const float room = box.width() - 5;
    canvas_.Label({box.left + 3, box.middle() + 0.5F}, room,
                  NameToFit(call, canvas_.metrics(), Font::kSmall, room), theme_.text, Font::kSmall);
  }

  // In the colour of the background, so that it shows only where there is a bar.
  void HatchWaits() {
    const Box rows{place_.box.left, BoxOfStackRow(built_, place_, 0).top, place_.box.right,
                   place_.box.bottom - kStackRowsMargin};
    Box open;
    const auto hatch = [&] {
      if (open.width() < 2) return;
      canvas_.Add({open, WithAlpha(background_, 0.2F)});
      if (open.width() >= 4)
        canvas_.Add({open, WithAlpha(background_, theme_.dark ? 0.55F : 0.75F), Fill::kDiagonal});
    };
    ForEachPiece(built_.off_core, columns_, [&](const Piece& piece) {
      if (piece.share < 0.5F) return;
      const Box box = BoxOf(piece.left, piece.right, rows);
      if (box.left - open.right > canvas_.hairline() / 2) {
        hatch();
        open = box;
      }
      open.right = box.right;
    });
    hatch();
  }

  void OutlineSelected() {
    const std::optional<Hit>& hit = view_.selected();
    if (!hit || hit->item != Item::kStackBar || hit->place.lane != place_.lane) return;
    const size_t row = std::ranges::upper_bound(built_.first_bars, hit->id) - built_.first_bars.begin() - 1;
    if (row >= built_.rows.size()) return;
    const TimeRange range =
        built_.rows[row].RangeOf(hit->id - built_.first_bars[row]).ClippedTo(view_.range());
    if (!range.empty())
      canvas_.Outline(
          BoxOf(columns_.Of(range.start), columns_.Of(range.end), BoxOfStackRow(built_, place_, row)),
          theme_.picked, 1.5F);
  }

  const View& view_;
  const Placed& place_;
  const ThreadStacks& built_;
  Canvas& canvas_;
  const Theme& theme_;
  const Color background_;
  const Columns columns_;
};

}  // namespace

bool StackRows::CanShow(const Lane& lane) {
  return lane.kind == Lane::Kind::kThread && !lane.TrackOf(Item::kSample).empty();
}

StackRows::Mode StackRows::ModeOf(const Lane& lane) const {
  constexpr size_t kFewestSamples = 10;  // Fewer are not worth the height.
  if (!CanShow(lane)) return Mode::kOff;
  if (const auto set = modes_.find(static_cast<ThreadId>(lane.id)); set != modes_.end()) return set->second;
  // The recorder gives a zone to each swap of an unmarked program, and that says little of its code.
  const bool is_marked = !lane.TrackOf(Item::kZone, 1).empty();
  return !is_marked && lane.TrackOf(Item::kSample).size() >= kFewestSamples ? Mode::kFew : Mode::kOff;
}

std::vector<StackRows::Order> StackRows::OrdersOf(const View& view) const {
  std::vector<Order> orders;
  if (view.trace().samples.empty()) return orders;
  const size_t few = view.height() < 400 ? 3 : 5;
  const uint64_t version = FoundSymbols::Of(view.trace()).version();
  for (const Placed& place : view.Arrange().placed) {
    if (const Mode mode = place.lane == nullptr ? Mode::kOff : ModeOf(*place.lane); mode != Mode::kOff)
      orders.push_back({place.lane, mode == Mode::kFew ? std::optional(few) : std::nullopt, version});
  }
  return orders;
}

StackRows::Built StackRows::Build(const Trace& trace, const std::vector<Order>& orders,
                                  const StackRows& known, const std::function<bool()>& is_cancelled) {
  Built built(orders.size());
  if (orders.empty()) return built;
  const Duration measured =
      known.built_.empty() ? stacks::MeasureSamplePeriod(trace) : known.built_.begin()->second->period;
  ParallelFor(orders.size(), [&](size_t i) {
    const auto old = known.built_.find(static_cast<ThreadId>(orders[i].lane->id));
    if (old != known.built_.end() && old->second->order == orders[i]) {
      built[i] = old->second;
    } else if (!is_cancelled || !is_cancelled()) {
      built[i] = BuildThreadStacks(trace, orders[i], measured > 0 ? measured : stacks::kAssumedPeriod);
    }
  });
  std::erase(built, nullptr);
  return built;
}

void StackRows::Take(const Built& built) {
  built_.clear();
  for (const std::shared_ptr<const ThreadStacks>& each : built) built_[each->thread()] = each;
}

void StackRows::BuildNow(const View& view) { Take(Build(view.trace(), OrdersOf(view), *this)); }

bool StackRows::WouldChange(ThreadId thread, const Built& built) const {
  const auto old = built_.find(thread);
  return old == built_.end() || std::ranges::find(built, old->second) == built.end();
}

const ThreadStacks* StackRows::Find(const Lane* lane) const {
  if (built_.empty() || lane == nullptr || ModeOf(*lane) == Mode::kOff) return nullptr;
  const auto found = built_.find(static_cast<ThreadId>(lane->id));
  return found == built_.end() || found->second->rows.empty() ? nullptr : found->second.get();
}

float StackRows::HeightOf(const Lane& lane) const {
  const ThreadStacks* built = Find(&lane);
  return built == nullptr ? 0 : static_cast<float>(built->rows.size()) * kStackRowHeight;
}

void StackRows::Paint(const View& view, const Placed& place, Canvas& canvas) const {
  if (const ThreadStacks* built = Find(place.lane)) StackRowPainter(view, place, *built, canvas).Paint();
}

std::optional<Hit> StackRows::HitTest(const View& view, const Placed& place, Point point) const {
  const ThreadStacks* built = Find(place.lane);
  if (built == nullptr) return std::nullopt;
  for (const StackLink& link : LinksOf(*built, place)) {
    if (link.box.Contains(point)) return Hit{place, Item::kStackToggle, static_cast<uint32_t>(link.mode)};
  }
  for (size_t row = 0; row < built->rows.size(); ++row) {
    Box strip = BoxOfStackRow(*built, place, row);
    strip.bottom += 1;
    if (!strip.Contains(point)) continue;
    const double pixel = static_cast<double>(view.range().length()) / strip.width();
    if (const std::optional<size_t> index = FindAtPixel(built->rows[row], view.TimeAt(point.x), pixel, 1.5))
      return Hit{place, Item::kStackBar, static_cast<uint32_t>(built->first_bars[row] + *index)};
  }
  return std::nullopt;
}

std::optional<StackBar> StackRows::BarAt(const Hit& hit) const {
  const ThreadStacks* built = Find(hit.place.lane);
  if (built == nullptr || hit.item != Item::kStackBar || hit.id >= built->first_bars.back())
    return std::nullopt;
  const size_t row = std::ranges::upper_bound(built->first_bars, hit.id) - built->first_bars.begin() - 1;
  const size_t index = hit.id - built->first_bars[row];
  const uint32_t own = built->rows[row].IdOf(index);
  const stacks::Call& call = built->CallAt(own);
  StackBar bar{built->thread(), built->rows[row].RangeOf(index), call.name, call.module,
               call.kind == stacks::Call::Kind::kFunction};
  for (uint32_t node = own; node != 0; node = built->tree.nodes[node].parent)
    bar.stack.push_back(built->CallAt(node).Label());
  std::ranges::reverse(bar.stack);
  bar.samples = hit.place.lane->TrackOf(Item::kSample).Within(bar.range).count();
  bar.off_core = built->off_core.BusyWithin(bar.range);
  return bar;
}

Tooltip StackRows::Describe(const Hit& hit) const {
  constexpr size_t kMostCallers = 6;
  constexpr const char* kWhatLinksDo[] = {"Hide this thread's stacks. A right click brings them back.",
                                          "Show only the calls that tell this thread's doings apart.",
                                          "Show every call of this thread's stacks."};
  if (hit.item == Item::kStackToggle) return {kWhatLinksDo[hit.id]};
  const std::optional<StackBar> bar = BarAt(hit);
  if (!bar) return {};
  Tooltip tip{bar->is_named || bar->module.empty() ? stacks::Shortened(bar->name)
                                                   : "Unnamed code in " + bar->module};
  if (bar->is_named) tip.rows.emplace_back("Module", bar->module);
  tip.rows.emplace_back("Length", (bar->samples > 0 ? "about " : "") + FormatDuration(bar->range.length()));
  if (bar->off_core > 0) tip.rows.emplace_back("Not running", FormatDuration(bar->off_core));
  tip.rows.emplace_back(
      "Comes from", bar->samples == 0 ? "the stack at which the thread waited"
                                      : fmt::format("{}, one every {} of running. It may be several calls.",
                                                    Counted(bar->samples, "sample"),
                                                    FormatDuration(Find(hit.place.lane)->period)));
  for (size_t up = 1; up < bar->stack.size() && up <= kMostCallers; ++up)
    tip.rows.emplace_back(up == 1 ? "Called from" : "",
                          stacks::Shortened(bar->stack[bar->stack.size() - 1 - up]));
  return tip;
}

}  // namespace stallscope::timeline
