#pragma once

#include <compare>
#include <optional>
#include <string>
#include <string_view>

#include "base/bytes.h"

namespace stallscope::etl {

// The sixteen bytes as they lie in the file.
struct Guid {
  uint64_t low = 0;
  uint64_t high = 0;

  auto operator<=>(const Guid&) const = default;

  // "802ec45a-1e99-4b83-9920-87c98277ba9d", with or without braces. Anything else gives the zero GUID.
  static constexpr Guid Parse(std::string_view text) {
    // Where each pair of digits goes: the first three groups are little-endian numbers.
    constexpr int kByteOfPair[] = {3, 2, 1, 0, 5, 4, 7, 6, 8, 9, 10, 11, 12, 13, 14, 15};
    Guid guid;
    int digits = 0;
    for (const char c : text) {
      if (c == '-' || c == '{' || c == '}') continue;
      const size_t value = std::string_view("0123456789abcdef").find(static_cast<char>(c | 0x20));
      if (value == std::string_view::npos || digits == 32) return {};
      const int byte = kByteOfPair[digits / 2];
      (byte < 8 ? guid.low : guid.high) |= uint64_t{value} << (byte % 8 * 8 + (digits % 2 == 0 ? 4 : 0));
      ++digits;
    }
    return digits == 32 ? guid : Guid{};
  }

  std::string Text() const;
};

}  // namespace stallscope::etl
