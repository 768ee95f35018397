// Guesses from what a programmer called something.
#pragma once

#include <algorithm>
#include <string_view>

#include "base/text.h"

namespace stallscope {

inline bool Mentions(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](std::string_view word) { return ContainsIgnoringCase(text, word); });
}

}  // namespace stallscope
