// Small text helpers. All text past the readers is valid UTF-8.
#pragma once

#include <charconv>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "base/bytes.h"

namespace stallscope {

// Replaces only the bytes that are not UTF-8.
std::string ValidUtf8(std::string_view text);
std::string Utf16ToUtf8(Bytes little_endian_units);

// Writes control characters as escapes, so that a trace's text cannot drive a terminal or break a line.
std::string Printable(std::string_view text);

std::string Hex(Bytes bytes);
// "1,234,567".
std::string FormatCount(uint64_t count);
// "1.5 MiB".
std::string FormatBytes(uint64_t bytes);
// "64M", "64MiB", "1.5G", "512k" or "4096". Every prefix is a power of 1024.
std::optional<uint64_t> ParseBytes(std::string_view text);

// These three know the case of ASCII letters only.
std::string LowerCase(std::string_view text);
bool EqualIgnoringCase(std::string_view a, std::string_view b);
bool ContainsIgnoringCase(std::string_view text, std::string_view part);

std::string_view Trim(std::string_view text);
// Before and after the first `separator`; without one, everything is before.
std::pair<std::string_view, std::string_view> SplitOnce(std::string_view text, char separator);
// The part of a path after the last slash of either kind.
std::string_view BaseName(std::string_view path);

template <typename Visit>
void ForEachLine(std::string_view text, Visit visit) {
  while (!text.empty()) {
    const auto [line, rest] = SplitOnce(text, '\n');
    visit(line);
    text = rest;
  }
}

// The whole of `text` as a number. Integers may start with "0x".
template <typename T>
std::optional<T> ParseNumber(std::string_view text) {
  T value{};
  const char* const begin = std::to_address(text.begin());
  const char* const end = begin + text.size();
  std::from_chars_result parsed{};
  if constexpr (std::is_integral_v<T>) {
    const bool hex = text.starts_with("0x") || text.starts_with("0X");
    parsed = std::from_chars(begin + (hex ? 2 : 0), end, value, hex ? 16 : 10);
  } else {
    parsed = std::from_chars(begin, end, value);
  }
  if (parsed.ec != std::errc() || parsed.ptr != end) return std::nullopt;
  return value;
}

}  // namespace stallscope
