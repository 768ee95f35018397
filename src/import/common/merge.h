// Several sorted lists of times as one. They are cut into stretches that fit in a core's cache and need
// nothing of one another, so any number of cores can merge them.
#pragma once

#include <span>
#include <vector>

#include "base/stretches.h"

namespace stallscope {

// How many rows of each list come before some time.
using TimeCut = std::vector<size_t>;

// From before the first row to after the last, with about `rows` between two cuts; more if times are equal.
std::vector<TimeCut> CutByTime(const TimeLists& lists, size_t rows);

// Keeps its memory from one stretch to the next.
class TimeSorter {
 public:
  // The places in `times`, in time order. Ties keep theirs. The answer lasts until the next call.
  std::span<const uint32_t> OrderOf(std::span<const Time> times);

 private:
  std::vector<uint64_t> keys_;
  std::vector<uint32_t> order_;
};

}  // namespace stallscope
