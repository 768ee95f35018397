// From a pivot's groups back to their rows. Each call is one scan, and gives nothing if it was stopped.
#pragma once

#include <map>

#include "tables/pivot.h"

namespace stallscope::tables {

// For each node asked for, the first so many of its own rows in the query's order, and else in that of time.
using RowLists = std::map<uint32_t, std::vector<RowRef>>;
std::optional<RowLists> ListRows(const Pivot& pivot, const std::map<uint32_t, size_t>& limits,
                                 const Watcher& watcher = NeverStop);

// Sorted and disjoint. An instant becomes a nanosecond.
std::vector<TimeRange> Joined(std::vector<TimeRange> spans);

// When some groups and rows were, and whose they are. All three are sorted, and the ranges disjoint.
struct Extent {
  std::vector<TimeRange> ranges;
  std::vector<ProcessId> processes;
  std::vector<ThreadId> threads;
};
std::optional<Extent> FindExtent(const Pivot& pivot, const std::vector<uint32_t>& nodes,
                                 const std::vector<RowRef>& rows, const Watcher& watcher = NeverStop);

}  // namespace stallscope::tables
