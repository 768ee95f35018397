// Some rows of a list, kept as runs, so that all of ten million cost no more than one.
#pragma once

#include <cstdint>
#include <vector>

namespace stallscope::listing {

class RowSet {
 public:
  RowSet() = default;
  RowSet(uint32_t begin, uint32_t end) { Add(begin, end); }

  // From `begin` up to, but not including, `end`.
  void Add(uint32_t begin, uint32_t end);
  void Remove(uint32_t row);
  bool Contains(uint32_t row) const;

  bool empty() const { return runs_.empty(); }
  uint32_t size() const;
  // Neither may be asked of an empty set.
  uint32_t front() const { return runs_.front().begin; }
  uint32_t back() const { return runs_.back().end - 1; }

  // In order, and for no more than `most`.
  template <typename Visit>
  void ForEach(Visit visit, uint32_t most = UINT32_MAX) const {
    for (const Run& run : runs_) {
      for (uint32_t row = run.begin; row < run.end && most > 0; ++row, --most) visit(row);
    }
  }

  bool operator==(const RowSet&) const = default;

 private:
  struct Run {
    uint32_t begin;
    uint32_t end;
    bool operator==(const Run&) const = default;
  };

  std::vector<Run> runs_;  // Sorted; no two touch.
};

// The places in `now` of what `chosen` picks from `before`. Both lists are sorted.
RowSet CarryOver(const RowSet& chosen, const std::vector<uint32_t>& before, const std::vector<uint32_t>& now);

}  // namespace stallscope::listing
