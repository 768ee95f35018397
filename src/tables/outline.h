// The lines that a table shows: the groups that are open, and a page of what is in each.
#pragma once

#include "tables/rows.h"

namespace stallscope::tables {

// Made from the labels down to a line, so it holds for another range, order or set of names.
using LineId = uint64_t;
inline constexpr LineId kRootLine = 0;
LineId IdOfLine(LineId parent, std::string_view label);

inline constexpr size_t kPageLines = 500;

struct Line {
  enum class Kind : uint8_t { kGroup, kRow, kMore };  // The last stands for what is past the page.
  Kind kind = Kind::kGroup;
  LineId id = kRootLine;
  LineId parent = kRootLine;
  uint32_t node = Pivot::kRoot;
  RowRef row;
  uint32_t column = 0;  // Where its label is.
  uint32_t indent = 0;  // Among the frames of a stack.
  bool is_open = false;
  std::vector<std::string> cells;  // For the query's groups, and then its measures.
};

// How many lines each group shows; 0 closes one. The root is open anyway, and so is a frame's only callee.
using OpenLines = std::map<LineId, size_t>;

std::optional<std::vector<Line>> BuildOutline(const Pivot& pivot, const OpenLines& open,
                                              const Watcher& watcher = NeverStop);

}  // namespace stallscope::tables
