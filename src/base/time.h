// Times are signed 64-bit nanoseconds on the trace's own clock.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

namespace stallscope {

using Time = int64_t;
using Duration = int64_t;

inline constexpr Duration kMicrosecond = 1'000;
inline constexpr Duration kMillisecond = 1'000'000;
inline constexpr Duration kSecond = 1'000'000'000;

// A time that the trace does not give. It sorts before every other.
inline constexpr Time kNoTime = std::numeric_limits<Time>::min();
// Readers keep times within +-kMaxTime (73 years), so that sums and differences cannot overflow.
inline constexpr Time kMaxTime = Time{1} << 61;

// For a total of many lengths, which damaged times could make overflow.
constexpr Duration CappedSum(Duration a, Duration b) { return std::min(kMaxTime, a + b); }

// From `start` up to, but not including, `end`.
struct TimeRange {
  Time start = 0;
  Time end = 0;

  Duration length() const { return end - start; }
  bool empty() const { return end <= start; }
  bool Contains(Time ts) const { return start <= ts && ts < end; }
  bool Overlaps(TimeRange other) const { return start < other.end && other.start < end; }
  TimeRange ClippedTo(TimeRange other) const {
    return {std::max(start, other.start), std::min(end, other.end)};
  }
  void Include(TimeRange other) {
    start = std::min(start, other.start);
    end = std::max(end, other.end);
  }
  void Include(Time ts) { Include({ts, ts + 1}); }
  bool operator==(const TimeRange&) const = default;
};

inline constexpr TimeRange kAllTime{-kMaxTime, kMaxTime};
// Holds nothing; the starting value for Include().
inline constexpr TimeRange kNoRange{kMaxTime, -kMaxTime};

// "1.5s", "20 ms", "3us", "7ns". The unit is required, and decimals are read exactly.
std::optional<Duration> ParseDuration(std::string_view text);

// Four significant digits in the unit that fits: "16.67 ms".
std::string FormatDuration(Duration duration);

// Every digit, in seconds: "1.500000000".
std::string FormatSeconds(Duration duration);

}  // namespace stallscope
