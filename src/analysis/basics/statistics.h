#pragma once

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <map>
#include <vector>

#include "base/time.h"

namespace stallscope {

// The least value that at least this share of them do not exceed; 0 if there are none.
inline Duration Quantile(std::vector<Duration> values, double share) {
  if (values.empty()) return 0;
  const auto rank = static_cast<std::ptrdiff_t>(std::ceil(share * static_cast<double>(values.size()) - 1e-9));
  const auto chosen = values.begin() + std::clamp<std::ptrdiff_t>(rank - 1, 0, std::ssize(values) - 1);
  std::ranges::nth_element(values, chosen);
  return *chosen;
}

// Of an even number, the greater of the two in the middle.
inline Duration Median(std::vector<Duration> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return values.empty() ? 0 : *middle;
}

// How far they typically lie from their median.
inline Duration Spread(std::vector<Duration> values) {
  const Duration median = Median(values);
  for (Duration& value : values) value = std::abs(value - median);
  return Median(std::move(values));
}

// From each time to the one `step` places later.
inline std::vector<Duration> Gaps(const std::vector<Time>& times, size_t step = 1) {
  std::vector<Duration> gaps;
  for (size_t i = step; i < times.size(); ++i) gaps.push_back(times[i] - times[i - step]);
  return gaps;
}

// The first entry with the greatest value; zeros if there is none.
template <typename Key, typename Value>
std::pair<Key, Value> LargestOf(const std::map<Key, Value>& values) {
  if (values.empty()) return {};
  return *std::ranges::max_element(values, {}, [](const auto& entry) { return entry.second; });
}

inline double Ratio(Duration part, Duration whole) {
  return static_cast<double>(part) / static_cast<double>(std::max<Duration>(whole, 1));
}

inline Duration Scaled(Duration time, double factor) {
  constexpr auto kLongest = static_cast<double>(kMaxTime);
  return std::llround(std::clamp(static_cast<double>(time) * factor, -kLongest, kLongest));
}

}  // namespace stallscope
