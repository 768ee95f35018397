#pragma once

#include <bit>
#include <span>
#include <vector>

#include "base/time.h"

namespace stallscope {

// Calls `visit(list, row)` for every time of several sorted lists, in time order. Ties go to the lower
// list. A tournament tree: each step costs log2(lists) comparisons.
template <typename Visit>
void MergeByTime(const std::vector<std::span<const Time>>& lists, Visit visit) {
  struct Entry {
    Time ts;
    size_t list;
  };
  constexpr Time kExhausted = std::numeric_limits<Time>::max();
  const size_t leaves = std::bit_ceil(lists.size());
  std::vector<Entry> tree(2 * leaves, {kExhausted, 0});
  std::vector<size_t> next(lists.size());
  const auto play = [&](size_t node) {
    tree[node] = tree[2 * node + (tree[2 * node + 1].ts < tree[2 * node].ts)];
  };
  for (size_t list = 0; list < lists.size(); ++list) {
    if (!lists[list].empty()) tree[leaves + list] = {lists[list].front(), list};
  }
  for (size_t node = leaves - 1; node > 0; --node) play(node);
  while (tree[1].ts != kExhausted) {
    const size_t list = tree[1].list;
    const size_t row = next[list]++;
    tree[leaves + list].ts = row + 1 < lists[list].size() ? lists[list][row + 1] : kExhausted;
    for (size_t node = (leaves + list) / 2; node > 0; node /= 2) play(node);
    visit(list, row);
  }
}

}  // namespace stallscope
