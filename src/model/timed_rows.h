// Rows in time order, with the times in a column of their own so that a search touches little memory.
#pragma once

#include <algorithm>
#include <tuple>
#include <vector>

#include "base/column.h"
#include "base/search.h"
#include "base/sort.h"
#include "base/time.h"

namespace stallscope {

template <typename Row>
struct TimedRows {
  Column<Time> ts;
  Column<Row> rows;

  size_t size() const { return ts.size(); }
  bool empty() const { return ts.empty(); }
  void Add(Time time, Row row) {
    ts.push_back(time);
    rows.push_back(row);
  }

  // How many rows are at or before `time`, and how many before it.
  size_t CountThrough(Time time) const {
    return CountNearLast(this, size(), [&](size_t row) { return ts[row] <= time; });
  }
  size_t CountBefore(Time time) const { return time == kNoTime ? 0 : CountThrough(time - 1); }

  // Stable. One pass if they are in order already.
  void SortByTime() {
    if (std::is_sorted(ts.begin(), ts.end())) return;
    std::vector<std::pair<Time, Row>> both(size());
    for (size_t row = 0; row < size(); ++row) both[row] = {ts[row], rows[row]};
    SortRuns(both, &std::pair<Time, Row>::first);
    for (size_t row = 0; row < size(); ++row) std::tie(ts[row], rows[row]) = both[row];
  }

  void Reserve(size_t count) {
    ts.reserve(count);
    rows.reserve(count);
  }
  void ShrinkToFit() {
    ts.shrink_to_fit();
    rows.shrink_to_fit();
  }
};

}  // namespace stallscope
