#pragma once

#include <bit>
#include <cassert>
#include <span>
#include <vector>

#include "base/time.h"

namespace stallscope {

// Calls `visit(list, row)` for every time of several sorted lists, in time order. Ties go to the lower
// list. A tree of losers whose keys hold time and list in one word, so that a step has no branch to
// mispredict. That leaves 48 bits, three days, for the time; a longer trace takes several rounds.
template <typename Visit>
void MergeByTime(const std::vector<std::span<const Time>>& lists, Visit visit) {
  constexpr int kListBits = 15;
  constexpr Duration kRound = Duration{1} << 48;
  constexpr uint64_t kNothing = UINT64_MAX;
  const size_t leaves = std::bit_ceil(lists.size());
  assert(leaves <= size_t{1} << kListBits);
  std::vector<size_t> next(lists.size());
  std::vector<uint64_t> winners(2 * leaves, kNothing);
  std::vector<uint64_t> losers(leaves);
  while (true) {
    Time base = std::numeric_limits<Time>::max();
    for (size_t list = 0; list < lists.size(); ++list) {
      if (next[list] < lists[list].size()) base = std::min(base, lists[list][next[list]]);
    }
    if (base == std::numeric_limits<Time>::max()) return;
    const auto key_of = [&](size_t list, size_t row) {
      if (row == lists[list].size() || lists[list][row] - base >= kRound) return kNothing;
      return static_cast<uint64_t>(lists[list][row] - base) << kListBits | list;
    };
    for (size_t list = 0; list < lists.size(); ++list) winners[leaves + list] = key_of(list, next[list]);
    for (size_t node = leaves - 1; node > 0; --node) {
      winners[node] = std::min(winners[2 * node], winners[2 * node + 1]);
      losers[node] = std::max(winners[2 * node], winners[2 * node + 1]);
    }
    for (uint64_t key = winners[1]; key != kNothing;) {
      const size_t list = key % (size_t{1} << kListBits);
      const size_t row = next[list]++;
      key = key_of(list, row + 1);
      for (size_t node = (leaves + list) / 2; node > 0; node /= 2) {
        const uint64_t rival = losers[node];
        const uint64_t winner = rival < key ? rival : key;
        losers[node] = rival ^ key ^ winner;
        key = winner;
      }
      visit(list, row);
    }
  }
}

}  // namespace stallscope
