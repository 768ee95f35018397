#include "analysis/path/path_steps.h"

#include <random>

#include "analysis/path/folding.h"
#include "report/path_story.h"
#include "support/traces.h"

namespace stallscope::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

TEST(Folding, KeepsDifferentThingsApartAndTakesInCrumbs) {
  EXPECT_THAT(Fold(std::vector<FoldItem>{{300, 0}, {1, 3}, {200, 0}, {400, 1}, {100, 2}}),
              ElementsAre(3, 4, 5));
  EXPECT_THAT(Fold({}), IsEmpty());
}

TEST(Folding, MakesOneStepOfAnExchangeWhateverItsNumberOfTurns) {
  for (const size_t rounds : {3, 4, 7, 20, 1000, 100'000}) {
    const auto whole = static_cast<Duration>(rounds) * 50;
    std::vector<FoldItem> items{{whole, 2}};
    for (size_t round = 0; round < rounds; ++round) items.insert(items.end(), {{30, 0}, {20, 1}});
    items.push_back({whole, 3});
    EXPECT_THAT(Fold(items), ElementsAre(1, items.size() - 1, items.size())) << rounds;
  }
}

TEST(Folding, DoesNotLetAShortThingPartALongOne) {
  EXPECT_THAT(Fold(std::vector<FoldItem>{{20, 2}, {40, 0}, {5, 1}, {35, 0}}), ElementsAre(1, 4));
}

TEST(Folding, GivesAtMostTenStepsAndNeverBuriesWhatTookHalfTheTime) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 100; ++trial) {
    std::vector<FoldItem> items(2 + random() % 300);
    Duration whole = 0;
    for (FoldItem& item : items) {
      item = {1 + (Duration{1} << random() % 12), random() % 20};
      whole += item.length;
    }
    const size_t planted = random() % items.size();
    items[planted] = {whole, 20};
    const std::vector<size_t> ends = Fold(items);
    ASSERT_LE(ends.size(), 10);
    ASSERT_EQ(ends.back(), items.size());
    const auto end = std::ranges::upper_bound(ends, planted);
    Duration step = 0;
    for (size_t i = end == ends.begin() ? 0 : end[-1]; i < *end; ++i) step += items[i].length;
    EXPECT_LT(step, whole + whole / 10);
  }
}

TEST(Story, TellsAThousandHandOversInThreeSteps) {
  using builders::steps::Wake;
  builders::Scenario scenario(2);
  scenario.threads[104] = {100, "Main", "game"};
  scenario.threads[204] = {200, "Server", "server"};
  scenario.Run({0, kMs}, 1, 204);
  Time now = 21 * kMs;
  for (int round = 0; round < 500; ++round, now += 100 * kUs) {
    scenario.Add(now + 39 * kUs, 0, Wake{204, 1});
    scenario.Run({round == 0 ? 0 : now, now + 40 * kUs}, 0, 104);
    scenario.Add(now + 99 * kUs, 1, Wake{104, 0});
    scenario.Run({now + 40 * kUs, now + 100 * kUs}, 1, 204);
  }
  scenario.Run({now, now + 30 * kMs}, 0, 104, "Draw");
  const TracePtr trace = Import(scenario.ToTraceDat({}));
  const PathAccount account = AccountFor(*trace, {*trace->FindThread(104, kMs), {kMs, now + 30 * kMs}});
  ASSERT_EQ(account.path.links.size(), 1000);
  EXPECT_THAT(TellStory(*trace, account).steps,
              ElementsAre(HasSubstr("Main ran for 20."),
                          AllOf(HasSubstr("took turns"), HasSubstr("Server ran for 29."),
                                HasSubstr("Main ran for 19.")),
                          HasSubstr("in Draw")));
}

TEST(Story, TellsAConvoyOfWorkersAsOneStep) {
  builders::Scenario scenario(2);
  constexpr int32_t kWorkers = 200;
  for (int32_t i = 0; i < kWorkers; ++i) {
    scenario.threads[1000 + i] = {100, "worker" + std::to_string(i), "game"};
    if (i + 1 < kWorkers)
      scenario.Add((i + 1) * kMs - kUs, i % 2, builders::steps::Wake{1001 + i, 1U - i % 2});
    scenario.Run({i * kMs, (i + 1) * kMs}, i % 2, 1000 + i, "Job");
  }
  const TracePtr trace = Import(scenario.ToTraceDat({}));
  const PathTarget target{*trace->FindThread(999 + kWorkers, kWorkers * kMs), {0, kWorkers * kMs}};
  EXPECT_THAT(TellStory(*trace, AccountFor(*trace, target)).steps,
              ElementsAre(HasSubstr("and 199 other threads ran for 199.8 ms in Job")));
}

TEST(Story, AdvisesOnASleepButNotOnAFrameLimiters) {
  builders::Scenario scenario(1);
  scenario.threads[104] = {100, "Main", "game"};
  const auto sleep_until = [&](Time ts) {
    scenario.Add(ts - 20 * kUs, 0, builders::steps::Interrupt{builders::Source::kTimer, 10 * kUs, 104, 0});
  };
  constexpr Duration kPeriod = 16 * kMs;
  for (Time frame = 0; frame < 40; ++frame) {
    scenario.Run({frame * kPeriod, frame * kPeriod + (2 + frame * 7 % 5) * kMs}, 0, 104, "Update",
                 builders::Leave::kSleeps);
    sleep_until((frame + 1) * kPeriod);
  }
  scenario.Run({40 * kPeriod, 40 * kPeriod + kMs}, 0, 104, {}, builders::Leave::kSleeps);
  sleep_until(40 * kPeriod + 105 * kMs);
  scenario.Run({40 * kPeriod + 105 * kMs, 40 * kPeriod + 106 * kMs}, 0, 104);
  const TracePtr trace = Import(scenario.ToTraceDat({}));
  const auto tell = [&](TimeRange range) {
    return TellStory(*trace, AccountFor(*trace, {*trace->FindThread(104, 0), range}));
  };
  const PathStory paced = tell({20 * kPeriod, 21 * kPeriod});
  EXPECT_THAT(paced.steps, ElementsAre(HasSubstr("in Update"), HasSubstr("frame limiter")));
  EXPECT_THAT(paced.advice, IsEmpty());
  EXPECT_THAT(tell({40 * kPeriod, 40 * kPeriod + 106 * kMs}).advice,
              ElementsAre(HasSubstr("Main slept for 104.0 ms")));
}

}  // namespace
}  // namespace stallscope::testing
