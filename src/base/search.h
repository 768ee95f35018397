// A binary search that starts where the last one in the same rows ended. Walks move through time in small
// steps, so that takes a few probes of memory that is in the cache, and not twenty of memory that is not.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

namespace stallscope {

// How many of `count` rows satisfy `is_before`, which is true of some first ones and false of the rest.
// `rows` only tells one set of rows from another; whatever it is, the answer is the same.
template <typename IsBefore>
size_t CountNearLast(const void* rows, size_t count, IsBefore is_before) {
  constexpr int kSlotBits = 8;
  constexpr size_t kFarthestStep = 64;
  thread_local std::array<size_t, size_t{1} << kSlotBits> ends{};
  size_t& last = ends[static_cast<uint64_t>(reinterpret_cast<uintptr_t>(rows)) * 0x9E3779B97F4A7C15ULL >>
                      (64 - kSlotBits)];
  size_t low = 0;
  size_t high = count;
  size_t probe = std::min(last, count - 1);
  for (size_t step = 1; low <= probe && probe < high && step <= kFarthestStep; step *= 2) {
    if (is_before(probe)) {
      low = probe + 1;
      probe += step;
    } else {
      high = probe;
      probe -= step;
    }
  }
  while (low < high) {
    const size_t middle = low + (high - low) / 2;
    if (is_before(middle)) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return last = low;
}

}  // namespace stallscope
