#include "import/common/merge.h"

#include <gtest/gtest.h>

#include <random>

namespace stallscope {
namespace {

using Entry = std::tuple<Time, size_t, size_t>;

std::vector<Entry> Merged(const TimeLists& lists) {
  const std::vector<TimeCut> cuts = CutByTime(lists, 1);
  TimeSorter sorter;
  std::vector<Entry> merged;
  for (size_t cut = 1; cut < cuts.size(); ++cut) {
    std::vector<Time> times;
    std::vector<Entry> entries;
    for (size_t list = 0; list < lists.size(); ++list) {
      for (size_t row = cuts[cut - 1][list]; row < cuts[cut][list]; ++row)
        entries.emplace_back(times.emplace_back(lists[list][row]), list, row);
    }
    for (const uint32_t place : sorter.OrderOf(times)) merged.push_back(entries[place]);
  }
  return merged;
}

TEST(CutByTime, AndSortedStretchesAgreeWithASortOverAnySpanOfTime) {
  for (unsigned seed = 0; seed < 60; ++seed) {
    std::mt19937_64 random(seed);
    std::vector<std::vector<Time>> lists(seed % 20);
    std::vector<Entry> expected;
    for (size_t list = 0; list < lists.size(); ++list) {
      lists[list].resize(random() % 200);
      // Some are spread evenly, and some crowd together.
      for (Time& ts : lists[list])
        ts =
            static_cast<Time>(random() % (uint64_t{4} << (random() % 2 == 0 ? seed : 4))) - (Time{2} << seed);
      std::ranges::sort(lists[list]);
      for (size_t row = 0; row < lists[list].size(); ++row)
        expected.emplace_back(lists[list][row], list, row);
    }
    std::ranges::sort(expected);
    ASSERT_EQ(Merged({lists.begin(), lists.end()}), expected) << seed;
  }
}

}  // namespace
}  // namespace stallscope
