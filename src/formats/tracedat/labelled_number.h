// Numbers in the kernel's own text, such as "size:16;" or "dropped events: 3".
#pragma once

#include <string_view>

#include "base/text.h"

namespace stallscope::tracedat {

// The number between `label` and `end`, or 0 if there is none.
template <typename T>
T NumberAfter(std::string_view text, std::string_view label, char end) {
  const size_t at = text.find(label);
  if (at == std::string_view::npos) return 0;
  return ParseNumber<T>(Trim(SplitOnce(text.substr(at + label.size()), end).first)).value_or(0);
}

}  // namespace stallscope::tracedat
