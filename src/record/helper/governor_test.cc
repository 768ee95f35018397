#include "record/helper/governor.h"

#include <gmock/gmock.h>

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

TEST(Urgency, FallsSoonAfterOneBurstAndEverLaterUnderALastingLoad) {
  Urgency urgency;
  Time now = 100 * kSecond;
  const auto time_to_fall = [&] {
    const Time start = now;
    for (int level = urgency.Hurry(now); level > 0;) {
      const int before = std::exchange(level, urgency.Update(now += kRoundPeriod, 0, 0));
      EXPECT_GE(level, before - 1);
    }
    return now - start;
  };
  const Duration first = time_to_fall();
  EXPECT_LT(first, kSecond / 2);
  for (int relapse = 0; relapse < 20; ++relapse) time_to_fall();
  EXPECT_THAT(time_to_fall(), ::testing::AllOf(::testing::Gt(5 * kSecond), ::testing::Lt(15 * kSecond)));
  now += 60 * kSecond;
  EXPECT_EQ(time_to_fall(), first);
}

}  // namespace
}  // namespace stallscope::record
