// One value in a row that is shown or printed. The first alternative means that there is none.
#pragma once

#include <string>
#include <string_view>
#include <variant>

#include "base/time.h"
#include "model/ids.h"

namespace stallscope {

using Cell = std::variant<std::monostate, int64_t, double, std::string>;

inline Cell IdCell(int32_t id) { return id == kUnknownId ? Cell() : Cell(int64_t{id}); }
inline Cell TimeCell(Time ts) { return ts == kNoTime ? Cell() : Cell(ts); }
inline Cell TextCell(std::string_view text) { return text.empty() ? Cell() : Cell(std::string(text)); }
inline Cell CountCell(uint64_t count) { return static_cast<int64_t>(count); }

}  // namespace stallscope
