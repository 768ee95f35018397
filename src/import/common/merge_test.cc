#include "import/common/merge.h"

#include <gtest/gtest.h>

#include <random>

namespace stallscope {
namespace {

TEST(MergeByTime, AgreesWithASortOverAnySpanOfTime) {
  using Entry = std::tuple<Time, size_t, size_t>;
  for (unsigned seed = 0; seed < 60; ++seed) {
    std::mt19937_64 random(seed);
    std::vector<std::vector<Time>> lists(seed % 20);
    std::vector<Entry> expected;
    for (size_t list = 0; list < lists.size(); ++list) {
      lists[list].resize(random() % 40);
      for (Time& ts : lists[list])
        ts = static_cast<Time>(random() % (uint64_t{4} << seed)) - (Time{2} << seed);
      std::ranges::sort(lists[list]);
      for (size_t row = 0; row < lists[list].size(); ++row)
        expected.emplace_back(lists[list][row], list, row);
    }
    std::ranges::sort(expected);
    std::vector<Entry> merged;
    MergeByTime({lists.begin(), lists.end()},
                [&](size_t list, size_t row) { merged.emplace_back(lists[list][row], list, row); });
    ASSERT_EQ(merged, expected) << seed;
  }
}

}  // namespace
}  // namespace stallscope
