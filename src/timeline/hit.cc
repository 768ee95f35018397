#include "timeline/hit.h"

namespace stallscope::timeline {

TimeRange PixelAround(Time ts, double nanoseconds_per_pixel) {
  const auto half = static_cast<Duration>(nanoseconds_per_pixel / 2);
  return {ts - half, ts + half + 1};
}

std::optional<size_t> FindAtPixel(const Track& track, Time ts, double nanoseconds_per_pixel, double reach) {
  const TimeRange pixel = PixelAround(ts, nanoseconds_per_pixel);
  const auto [first, last] = track.Within(pixel);
  const auto time_in_pixel = [&](size_t index) { return track.RangeOf(index).ClippedTo(pixel).length(); };
  if (first < last) {
    // Only the two outer ones can reach beyond the pixel.
    const size_t inner = last - first > 2 ? track.Longest({first + 1, last - 1}) : first;
    const size_t shown = std::ranges::max({first, inner, last - 1}, {}, time_in_pixel);
    if (time_in_pixel(shown) > 0) return shown;
  }
  return track.Find(ts, static_cast<Duration>(std::max(reach, 0.5) * nanoseconds_per_pixel));
}

size_t RunAtPixel(const Cpu& cpu, Time ts, double nanoseconds_per_pixel) {
  const TimeRange pixel = PixelAround(ts, nanoseconds_per_pixel);
  // Among more runs than this none shows by itself, and a hover may not cost what the events cost.
  constexpr size_t kMostOnEachSide = 512;
  const size_t at = cpu.RunNumberAt(ts);
  std::pair<Duration, size_t> most{0, at};
  const size_t first = std::max(cpu.RunNumberAt(pixel.start), at - std::min(at, kMostOnEachSide));
  const size_t last = std::min(cpu.RunNumberAt(pixel.end - 1), at + kMostOnEachSide);
  for (size_t number = first; number <= last; ++number) {
    const Duration time = cpu.RunAt(number).range.ClippedTo(pixel).length();
    if (time > most.first) most = {time, number};
  }
  return most.second;
}

}  // namespace stallscope::timeline
