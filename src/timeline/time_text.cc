#include "timeline/time_text.h"

#include <fmt/core.h>

#include "timeline/view.h"

namespace stallscope::timeline {

std::string FormatInUnit(Duration time, Duration unit, Duration resolution) {
  const char* name = unit == kSecond ? "s" : (unit == kMillisecond ? "ms" : (unit == 1 ? "ns" : "us"));
  int decimals = 0;
  Duration last_digit = unit;
  for (; last_digit > std::max<Duration>(resolution, 1); last_digit /= 10) ++decimals;
  const Duration digits = (std::abs(time) + last_digit / 2) / last_digit;
  const char* sign = time < 0 && digits > 0 ? "-" : "";
  const Duration per_unit = unit / last_digit;
  if (decimals == 0 || digits == 0) return fmt::format("{}{} {}", sign, digits, name);
  return fmt::format("{}{}.{:0{}} {}", sign, digits / per_unit, digits % per_unit, decimals, name);
}

std::string FormatTime(Duration since_start, TimeRange shown) {
  constexpr Duration kStepsAcross = 200;  // The last digit is the power of ten at or below one of these.
  return FormatInUnit(since_start, kSecond, std::min(kMillisecond, shown.length() / kStepsAcross));
}

std::string TimeInView(const View& view, Time ts) {
  return FormatTime(ts - view.trace().info.origin(), view.range());
}

}  // namespace stallscope::timeline
