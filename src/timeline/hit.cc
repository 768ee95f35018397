#include "timeline/hit.h"

namespace stallscope::timeline {

std::optional<size_t> FindAtPixel(const Track& track, Time ts, double nanoseconds_per_pixel, double reach) {
  const auto half = static_cast<Duration>(nanoseconds_per_pixel / 2);
  const TimeRange pixel{ts - half, ts + half + 1};
  const auto [first, last] = track.Within(pixel);
  const auto time_in_pixel = [&](size_t index) { return track.RangeOf(index).ClippedTo(pixel).length(); };
  if (first < last) {
    // Only the two outer ones can reach beyond the pixel.
    const size_t inner = last - first > 2 ? track.Longest({first + 1, last - 1}) : first;
    const size_t shown = std::ranges::max({first, inner, last - 1}, {}, time_in_pixel);
    if (time_in_pixel(shown) > 0) return shown;
  }
  return track.Find(ts, std::max(half, static_cast<Duration>(reach * nanoseconds_per_pixel)));
}

}  // namespace stallscope::timeline
