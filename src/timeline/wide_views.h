// Two short cuts through tracks that have many intervals to a column. On a large machine the idle lanes and
// their interrupts are most of a picture, and a search for each of their columns would miss the cache.
#pragma once

#include "timeline/track.h"

namespace stallscope::timeline {

// Whether the intervals that start in any one column could fill `least` of it.
inline bool HasBusyColumn(const Track& track, const Columns& columns, float least) {
  const auto need = static_cast<Duration>(least * columns.nanoseconds);
  std::vector<Track::Span> spans{track.Within(columns.range)};
  while (!spans.empty()) {
    const auto [first, last] = spans.back();
    spans.pop_back();
    if (first == last || track.TotalOf(first, last) < need) continue;
    const int left = static_cast<int>(std::max(0.0, columns.Of(track.StartOf(first))));
    const int right = static_cast<int>(std::max(0.0, columns.Of(track.StartOf(last - 1))));
    const size_t middle =
        left == right ? first
                      : track.Seek(columns.StartOf((left + right + 1) / 2), first, (first + last) / 2);
    if (middle == first || middle >= last) return true;
    spans.insert(spans.end(), {{first, middle}, {middle, last}});
  }
  return false;
}

// Calls `visit(column, share)` for every column. It reads about one interval for each, and takes the time
// between two of those to be evenly busy. Where they are over two columns apart it searches, so no busy time
// is drawn more than two columns from its place.
template <typename Visit>
void ForEachShare(const Track& track, const Columns& columns, Visit visit) {
  struct Knot {
    size_t index;
    Time ts;
    Duration busy;
  };
  const auto [first, last] = track.Within(columns.range);
  const size_t stride = std::max<size_t>(1, (last - first) / columns.count);
  std::vector<Knot> knots;  // In a loop of their own, so that their cache misses overlap.
  knots.reserve((last - first) / stride + 1);
  for (size_t index = first; index < last; index += stride)
    knots.push_back({index, track.StartOf(index), track.TotalBefore(index)});
  size_t next = 0;
  const auto busy_before = [&, from = first](Time ts) {
    while (next < knots.size() && knots[next].ts <= ts) ++next;
    if (next > 0 && next < knots.size() &&
        static_cast<double>(knots[next].ts - knots[next - 1].ts) <= 2 * columns.nanoseconds) {
      const Knot& a = knots[next - 1];
      const Knot& b = knots[next];
      return static_cast<double>(a.busy) + static_cast<double>(b.busy - a.busy) *
                                               static_cast<double>(ts - a.ts) /
                                               static_cast<double>(b.ts - a.ts);
    }
    const size_t near = next == 0 ? from : knots[next - 1].index;
    const size_t after = track.Seek(ts, near, near);
    const Duration overhang = after == 0 ? 0 : std::max<Duration>(0, track.RangeOf(after - 1).end - ts);
    return static_cast<double>(track.TotalBefore(after) - overhang);
  };
  double before = busy_before(columns.range.start);
  for (int column = 0; column < columns.count; ++column) {
    const double through = busy_before(columns.StartOf(column + 1));
    visit(column, static_cast<float>(std::clamp(
                      (through - std::exchange(before, through)) * columns.per_nanosecond, 0.0, 1.0)));
  }
}

}  // namespace stallscope::timeline
