// Guesses from what a programmer called something.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>

namespace stallscope {

// `words` are in lower case.
inline bool Mentions(std::string text, std::initializer_list<std::string_view> words) {
  for (char& c : text) c = static_cast<char>(std::tolower(static_cast<uint8_t>(c)));
  return std::ranges::any_of(words,
                             [&](std::string_view word) { return text.find(word) != std::string::npos; });
}

}  // namespace stallscope
