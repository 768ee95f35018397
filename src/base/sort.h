#pragma once

#include <algorithm>
#include <functional>
#include <ranges>
#include <vector>

namespace stallscope {

// A stable sort for rows that are nearly in order, or are a few sorted runs: it merges the runs, and moves
// only the rows where they overlap.
template <typename Rows, typename KeyOf>
void SortRuns(Rows& rows, KeyOf key_of) {
  using Iterator = std::ranges::iterator_t<Rows>;
  const auto is_before = [&](const auto& a, const auto& b) {
    return std::invoke(key_of, a) < std::invoke(key_of, b);
  };
  std::vector<Iterator> edges{rows.begin()};
  while (edges.back() != rows.end())
    edges.push_back(std::is_sorted_until(edges.back(), rows.end(), is_before));
  const size_t runs = edges.size() - 1;
  for (size_t width = 1; width < runs; width *= 2) {
    for (size_t left = 0; left + width < runs; left += 2 * width) {
      const Iterator middle = edges[left + width];
      const Iterator end = edges[std::min(left + 2 * width, runs)];
      std::inplace_merge(std::upper_bound(edges[left], middle, *middle, is_before), middle,
                         std::lower_bound(middle, end, *std::prev(middle), is_before), is_before);
    }
  }
}

}  // namespace stallscope
