// Intervals that do not overlap, in time order, with what makes drawing cost pixels and not events:
// running totals give the exact busy time of any range, and a tree of fan-out 8 its longest interval.
// About 21 bytes an interval.
#pragma once

#include <optional>
#include <vector>

#include "base/column.h"
#include "base/time.h"

namespace stallscope::timeline {

class Track {
 public:
  // In time order. The part that overlaps the interval before it is cut off.
  void Add(TimeRange range, uint32_t id);
  // After the last Add.
  void Finish();

  size_t size() const { return starts_.size(); }
  bool empty() const { return starts_.empty(); }
  TimeRange RangeOf(size_t index) const {
    return {starts_[index], starts_[index] + TotalOf(index, index + 1)};
  }
  uint32_t IdOf(size_t index) const { return ids_[index]; }
  Duration TotalOf(size_t first, size_t last) const { return total_before_[last] - total_before_[first]; }

  struct Span {
    size_t first;
    size_t last;
    size_t count() const { return last - first; }
  };
  // The intervals that touch `range`; one of no length counts if it lies inside.
  Span Within(TimeRange range) const;
  Duration BusyWithin(TimeRange range) const;
  // The first of the longest. The span is not empty.
  size_t Longest(Span span) const;
  // The interval that holds `ts`, or else the nearest within `tolerance`.
  std::optional<size_t> Find(Time ts, Duration tolerance) const;

  // The first interval from `from` on that starts at or after `ts`. Quickest if it is near `guess`.
  size_t Seek(Time ts, size_t from, size_t guess) const;

 private:
  Column<Time> starts_;
  Column<Duration> total_before_;  // One more than there are intervals.
  Column<uint32_t> ids_;
  std::vector<std::vector<uint32_t>> longest_;  // Level n: the longest of each 8^(n+1) intervals.
};

// Time against the columns of device pixels in which it is drawn.
struct Columns {
  TimeRange range;
  int count;

  double Of(Time ts) const { return static_cast<double>(ts - range.start) * per_nanosecond; }
  Time StartOf(int column) const { return range.start + static_cast<Duration>(column * nanoseconds + 0.999); }

  const double nanoseconds = static_cast<double>(range.length()) / count;
  const double per_nanosecond = 1 / nanoseconds;
};

// One interval, or all those that start in one column and are too short to draw alone.
struct Piece {
  Track::Span span;
  double left;  // In columns, and clipped to them.
  double right;
  float share;  // How much of it is busy.
};

// At most two calls for each column.
template <typename Visit>
void ForEachPiece(const Track& track, const Columns& columns, Visit visit) {
  const auto [first, last] = track.Within(columns.range);
  const auto wide = static_cast<Duration>(columns.nanoseconds * 1.5);
  size_t stride = 1;
  for (size_t index = first; index < last; index += stride) {
    const TimeRange range = track.RangeOf(index);
    const double left = std::max(0.0, columns.Of(range.start));
    if (range.length() > wide) {
      stride = 1;
      visit(Piece{{index, index + 1}, left, std::min<double>(columns.count, columns.Of(range.end)), 1});
      continue;
    }
    const int column = std::min(static_cast<int>(left), columns.count - 1);
    size_t end = std::min(last, track.Seek(columns.StartOf(column + 1), index + 1, index + stride));
    if (end > index + 1 && track.TotalOf(end - 1, end) > wide) --end;
    stride = end - index;
    const auto share =
        static_cast<float>(static_cast<double>(track.TotalOf(index, end)) * columns.per_nanosecond);
    // The last may reach into the next column, which would otherwise stay empty.
    const int reach =
        std::clamp(static_cast<int>(columns.Of(track.RangeOf(end - 1).end)), column + 1, columns.count);
    visit(
        Piece{{index, end}, static_cast<double>(column), static_cast<double>(reach), std::min(share, 1.0F)});
  }
}

}  // namespace stallscope::timeline
