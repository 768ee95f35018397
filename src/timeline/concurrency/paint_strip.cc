#include <cmath>

#include "timeline/concurrency/paint.h"

namespace stallscope::concurrency {
namespace {

using timeline::Color;
using timeline::Mix;

constexpr Color kExecutionColor = 0xFF008A60;
constexpr Color kExecutionColorOnDark = 0xFF55C79A;

class StripPainter {
 public:
  StripPainter(const Strip& strip, const StripLook& look, const timeline::Axis& axis, float top, float bottom,
               timeline::Canvas& canvas)
      : strip_(strip),
        look_(look),
        canvas_(canvas),
        columns_(ColumnsOf(axis, canvas)),
        box_{axis.left, top, axis.right, bottom},
        rows_(static_cast<int>(std::lround((bottom - top) / canvas.hairline()))) {}

  void Paint() {
    const TimeRange shown = strip_.range().ClippedTo(columns_.range);
    if (shown.empty()) return;
    const int end = std::min(columns_.count, static_cast<int>(std::ceil(columns_.Of(shown.end))));
    int column = static_cast<int>(columns_.Of(shown.start));
    Strip::Reader reader(strip_, columns_.StartOf(column));
    while (column < end && reader.index() < strip_.size()) {
      size_t index = reader.index();
      // The edge between two wide segments goes to the nearest pixel.
      if (IsWide(index) && EndOf(index) <= column && index + 1 < strip_.size() && IsWide(index + 1)) ++index;
      if (IsWide(index) && EndOf(index) > column) {
        Flush(column);
        PaintWide(index, column);
        mixed_from_ = column = EndOf(index);
        reader.Take(columns_.StartOf(column));
      } else {
        const Heights heights = HeightsOf(reader.Take(columns_.StartOf(column + 1)), column);
        if (heights != mixed_) Flush(column);
        mixed_ = heights;
        ++column;
      }
    }
    Flush(column);
  }

 private:
  using Heights = std::array<int, Strip::kKinds>;  // Each kind's top, in device pixels from the bottom.

  float XOf(int column) const { return box_.left + static_cast<float>(column) * canvas_.hairline(); }
  bool IsWide(size_t index) const {
    return static_cast<double>(strip_.RangeOf(index).length()) > columns_.nanoseconds * 1.5;
  }
  // It never covers short segments in the column where it ends.
  int EndOf(size_t index) const {
    const double end = std::min<double>(columns_.count, columns_.Of(strip_.RangeOf(index).end));
    return static_cast<int>(index + 1 == strip_.size() || IsWide(index + 1) ? std::round(end) : end);
  }

  void PaintWide(size_t index, int from) {
    const Color color = look_.colors[strip_.KindOf(index)];
    if (color == 0) return;
    timeline::Box box{XOf(from), box_.top, XOf(EndOf(index)), box_.bottom};
    const bool has_twin = index + 1 < strip_.size() && strip_.KindOf(index + 1) == strip_.KindOf(index);
    if (has_twin && box.width() >= 4) box.right -= canvas_.hairline();
    canvas_.Add({box, color});
    if (!look_.label || box.width() < 48) return;
    canvas_.Label({box.left + 5, box.middle()}, box.width() - 8, look_.label(index),
                  timeline::ReadableOn(color), timeline::Font::kSmall);
  }

  Heights HeightsOf(const Strip::Totals& totals, int column) const {
    const Duration length = std::max<Duration>(1, columns_.StartOf(column + 1) - columns_.StartOf(column));
    const double halves_per_nanosecond = 2 * rows_ / static_cast<double>(length);
    Heights heights{};
    Duration below = 0;
    int least = totals.by_kind[0] > 0 ? static_cast<int>(std::lround(2 / canvas_.hairline())) : 0;
    for (size_t kind = 0; kind < Strip::kKinds; ++kind) {
      below += totals.by_kind[kind];
      const int height = static_cast<int>(
          (static_cast<int64_t>(static_cast<double>(below) * halves_per_nanosecond) + 1) / 2);
      least = heights[kind] = std::min(std::max(height, least), rows_);
    }
    return heights;
  }

  // Paints the mixed columns before `column`, which are all alike.
  void Flush(int column) {
    int below = 0;
    for (size_t kind = 0; kind < Strip::kKinds; ++kind) {
      if (mixed_[kind] > below && look_.colors[kind] != 0) {
        canvas_.Add({{XOf(mixed_from_), box_.bottom - static_cast<float>(mixed_[kind]) * canvas_.hairline(),
                      XOf(column), box_.bottom - static_cast<float>(below) * canvas_.hairline()},
                     look_.colors[kind]});
      }
      below = mixed_[kind];
    }
    mixed_ = {};
    mixed_from_ = column;
  }

  const Strip& strip_;
  const StripLook& look_;
  timeline::Canvas& canvas_;
  timeline::Columns columns_;
  timeline::Box box_;
  int rows_;
  Heights mixed_{};
  int mixed_from_ = 0;
};

}  // namespace

// The Concurrency Visualizer's meanings: green, red, purple and yellow. Its red is a brick's here, since a
// wait is not a fault. Waits are nearer to the background than execution is, so that lightness alone tells
// those apart.
Color ColorOf(State state, const timeline::Theme& theme) {
  constexpr Color kColors[] = {0,          0xFFCF7A58, 0xFF7A45C9, 0xFF56B4E9, 0xFF8A5A1E,
                               0xFFE58FC0, 0xFF1660C8, 0xFFE0B72C, 0xFFF5E9A0};
  if (state == State::kExecution) return theme.dark ? kExecutionColorOnDark : kExecutionColor;
  if (state == State::kUnknown) return Mix(theme.lifetime, theme.faint_text, 0.1F);
  const bool is_runnable = state == State::kPreemption || state == State::kReady;
  return Mix(kColors[static_cast<size_t>(state)], theme.background, is_runnable ? 0 : 0.3F);
}

Color ColorOf(User user, const timeline::Theme& theme) {
  switch (user) {
    case User::kSubject:
      return ColorOf(State::kExecution, theme);
    case User::kSystem:
      return 0xFFE69F00;
    case User::kOther:
      return Mix(theme.background, theme.faint_text, 0.45F);
    case User::kUnknown:
      return Mix(theme.background, theme.alert, 0.12F);
    default:
      return Mix(theme.background, theme.lifetime, 0.4F);
  }
}

StripLook LookOfUsers(const timeline::Theme& theme) {
  StripLook look;
  for (const User user : {User::kSubject, User::kSystem, User::kOther, User::kUnknown})
    look.colors[static_cast<size_t>(user)] = ColorOf(user, theme);
  return look;
}

timeline::Columns ColumnsOf(const timeline::Axis& axis, const timeline::Canvas& canvas) {
  return {axis.range, std::max(1, static_cast<int>(std::lround(axis.width() / canvas.hairline())))};
}

void PaintStrip(const Strip& strip, const StripLook& look, const timeline::Axis& axis, float top,
                float bottom, timeline::Canvas& canvas) {
  StripPainter(strip, look, axis, top, bottom, canvas).Paint();
}

void PaintMargins(const timeline::Axis& axis, const timeline::Theme& theme, timeline::Canvas& canvas) {
  const timeline::Box whole = canvas.clip();
  canvas.Add({{0, 0, axis.left, whole.bottom}, theme.panel});
  canvas.Add({{axis.right, 0, whole.right, whole.bottom}, theme.panel});
  canvas.Add({{axis.left - canvas.hairline(), 0, axis.left, whole.bottom}, theme.line});
  canvas.Add({{axis.right, 0, axis.right + canvas.hairline(), whole.bottom}, theme.line});
}

}  // namespace stallscope::concurrency
