#include "record/helper/governor.h"

#include <gtest/gtest.h>

namespace stallscope::record {
namespace {

TEST(Urgency, StaysLowestWhileTheRecorderKeepsUp) {
  Urgency urgency;
  for (Time now = 0; now < 10 * kSecond; now += kRoundPeriod)
    ASSERT_EQ(urgency.Update(now, now % (4 * kRoundPeriod), 0.01), 0) << now;
}

TEST(Urgency, IsHighestBeforeTheRingLeavesOutTheTargetsWaits) {
  EXPECT_EQ(Urgency().Update(kSecond, 0, 0.24), Urgency::kHighest);
  EXPECT_EQ(Urgency().Update(kSecond, kSecond / 2, 0), Urgency::kHighest);
}

TEST(Urgency, FallsOneStepAtATime) {
  Urgency urgency;
  std::vector<int> levels{urgency.Hurry(kSecond)};
  for (Time now = kSecond; now < 20 * kSecond; now += kRoundPeriod) {
    const int level = urgency.Update(now, 0, 0);
    if (level == levels.back()) continue;
    EXPECT_GE(now, kSecond + std::ssize(levels) * kSecond);
    levels.push_back(level);
  }
  EXPECT_EQ(levels, (std::vector{3, 2, 1, 0}));
}

}  // namespace
}  // namespace stallscope::record
