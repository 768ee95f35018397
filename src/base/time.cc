#include "base/time.h"

#include <fmt/core.h>

#include <array>
#include <cstdlib>

#include "base/text.h"

namespace stallscope {
namespace {

struct Unit {
  std::string_view name;
  Duration length;
};

constexpr std::array<Unit, 5> kUnits{
    {{"s", kSecond}, {"ms", kMillisecond}, {"us", kMicrosecond}, {"µs", kMicrosecond}, {"ns", 1}}};

}  // namespace

std::optional<Duration> ParseDuration(std::string_view text) {
  const std::string_view number = text.substr(0, text.find_first_not_of("0123456789."));
  const auto* unit = std::ranges::find(kUnits, Trim(text.substr(number.size())), &Unit::name);
  if (unit == kUnits.end() || number.empty() || number == "." || std::ranges::count(number, '.') > 1) {
    return std::nullopt;
  }
  const auto [whole, fraction] = SplitOnce(number, '.');
  const std::optional<Duration> units = whole.empty() ? 0 : ParseNumber<Duration>(whole);
  if (!units || *units >= kMaxTime / unit->length) return std::nullopt;
  Duration result = *units * unit->length;
  Duration place = unit->length;
  for (const char digit : fraction) {
    place /= 10;
    result += (digit - '0') * place;
  }
  return result;
}

std::string FormatDuration(Duration duration) {
  for (const Unit& unit : kUnits) {
    // What rounds up to 1000.0 of the next unit is one of this.
    if (unit.length == 1 || std::abs(duration) < unit.length - unit.length / 20'000) continue;
    const double value = static_cast<double>(duration) / static_cast<double>(unit.length);
    const int decimals = std::abs(value) >= 99.995 ? 1 : (std::abs(value) >= 9.9995 ? 2 : 3);
    return fmt::format("{:.{}f} {}", value, decimals, unit.name);
  }
  return fmt::format("{} ns", duration);
}

std::string FormatSeconds(Duration duration) {
  const Duration size = std::abs(duration);
  return fmt::format("{}{}.{:09}", duration < 0 ? "-" : "", size / kSecond, size % kSecond);
}

}  // namespace stallscope
