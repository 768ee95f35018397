// Old has CPU 0 from 1 ms. At 5 ms New takes it, by a switch that is not logged, and keeps it until 400 ms.
#include <fmt/format.h>

#include <random>

#include "report/loss_text.h"
#include "support/traces.h"

namespace stallscope::testing {
namespace {

using namespace builders;
using ::testing::HasSubstr;
using ::testing::Not;

class MissingSwitch : public ::testing::TestWithParam<System> {
 protected:
  static constexpr int32_t kOld = 104;
  static constexpr int32_t kNew = 204;
  static constexpr int32_t kThird = 304;

  MissingSwitch() {
    scenario.threads[kOld] = {100, "Old", "old"};
    scenario.threads[kNew] = {200, "New", "new"};
    scenario.threads[kThird] = {300, "Third", "third"};
    scenario.Run({0, 100 * kUs}, 1, kThird);
    scenario.Add(kMs, 0, steps::Switch{kOld});
    scenario.Add(5 * kMs, 0, steps::Switch{.next = kNew, .recorded = false});
    scenario.Add(400 * kMs, 0, steps::Switch{0});
  }

  // Of CPU 0, in microseconds, without its first and last. A broken one is "?".
  std::string Runs() {
    trace = Import(scenario.Write(GetParam()));
    const Cpu& cpu = trace->scheduling.cpus[0];
    std::vector<std::string> runs;
    for (size_t number = 1; number + 1 < cpu.RunCount(); ++number) {
      const stallscope::Run run = cpu.RunAt(number);
      runs.push_back(fmt::format("{} {}-{}", run.broken ? "?" : trace->ThreadName(run.thread),
                                 run.range.start / kUs, run.range.end / kUs));
    }
    return fmt::to_string(fmt::join(runs, ", "));
  }

  Scenario scenario{2};
  TracePtr trace;
};

class MissingLinuxSwitch : public MissingSwitch {};

INSTANTIATE_TEST_SUITE_P(, MissingSwitch, ::testing::Values(System::kWindows, System::kLinux));
INSTANTIATE_TEST_SUITE_P(, MissingLinuxSwitch, ::testing::Values(System::kLinux));

TEST_P(MissingSwitch, LeavesAllUnknownWithoutOtherEvents) {
  EXPECT_EQ(Runs(), "Old 1000-1000, ? 1000-400000, New 400000-400000");
}

TEST_P(MissingSwitch, IsBoundedByZonesWhileSqlKeepsTheFilesRows) {
  scenario.Zone({2 * kMs, 4 * kMs}, 0, "old work");
  for (Time start = 6 * kMs; start < 380 * kMs; start += 20 * kMs)
    scenario.Zone({start, start + kMs}, 0, "frame");
  EXPECT_EQ(Runs(), "Old 1000-4000, ? 4000-6000, New 6000-400000");
  EXPECT_THAT(Outline(*trace, PathOfZone(*trace, "frame", 7)), ::testing::ElementsAre("running New 1000"));
  EXPECT_EQ(Query(*trace, "SELECT ts, dur, tid, broken FROM sched WHERE cpu = 0"),
            "1000000,399000000,104,1 | 400000000,NULL,0,0");
  EXPECT_EQ(Query(*trace,
                  "SELECT (SELECT count(*) FROM sched WHERE tid = 104), count(*) FROM sched WHERE tid = 204"),
            "1,0");
  EXPECT_EQ(trace->scheduling.SwitchCount(), 4);
  ASSERT_EQ(ProblemsOf(*trace), "broken_switches:1");
  EXPECT_THAT(trace->problems.all()[0].message, HasSubstr("except for 2.000 ms"));
  EXPECT_EQ(LossSummary(*trace), "none");
  EXPECT_THAT(AdviceOnLoss(*trace, {4 * kMs, 6 * kMs}), Not(HasSubstr("buffer")));
}

TEST_P(MissingSwitch, TakesNoZoneFromAThreadThatWasOnAnotherCpu) {
  scenario.Run({2 * kMs, 3 * kMs}, 1, kNew, "elsewhere");
  scenario.Run({7 * kMs, 9 * kMs}, 1, kOld, "elsewhere");
  scenario.Zone({20 * kMs, 30 * kMs}, 0, "here");
  EXPECT_EQ(Runs(), "Old 1000-1000, ? 1000-20000, New 20000-400000");
}

TEST_P(MissingSwitch, IsBoundedBySamples) {
  for (Time ts = 1500 * kUs; ts < 400 * kMs; ts += kMs) scenario.Add(ts, 0, steps::Sample{{0x1000}});
  EXPECT_EQ(Runs(), "Old 1000-4500, ? 4500-5500, New 5500-400000");
}

TEST_P(MissingLinuxSwitch, IsBoundedByWhoeverLogsAnEventOnTheCpu) {
  scenario.Add(3 * kMs, 0, steps::Wake{kThird, 1});
  scenario.Add(7 * kMs, 0, steps::Interrupt{Source::kTimer, 10 * kUs});
  EXPECT_EQ(Runs(), "Old 1000-3000, ? 3000-7000, New 7000-400000");
}

TEST_P(MissingLinuxSwitch, GivesAThreadBetweenTwoOfThemItsRun) {
  scenario.Add(2 * kMs, 0, steps::Switch{.next = kThird, .recorded = false});
  scenario.Zone({3 * kMs, 4 * kMs}, 0, "between");
  scenario.Zone({6 * kMs, 7 * kMs}, 0, "after");
  EXPECT_EQ(Runs(), "Old 1000-1000, ? 1000-3000, Third 3000-4000, ? 4000-6000, New 6000-400000");
}

TEST_P(MissingLinuxSwitch, ShowsAfterTheLastSwitchToo) {
  scenario.Add(410 * kMs, 0, steps::Switch{kOld});
  scenario.Add(411 * kMs, 0, steps::Switch{.next = kThird, .recorded = false});
  scenario.Zone({412 * kMs, 900 * kMs}, 0, "last");
  EXPECT_THAT(Runs(), ::testing::EndsWith("Old 410000-410000, ? 410000-412000"));
  EXPECT_THAT(Outline(*trace, PathOfZone(*trace, "last")), ::testing::ElementsAre("running Third 488000"));
}

TEST_P(MissingLinuxSwitch, ChargesNobodyForTimeBeforeItExisted) {
  constexpr int32_t kChild = 308;
  scenario.threads[kChild] = {300, "Child", "third"};
  scenario.Add(500 * kMs, 0, steps::Switch{kOld});
  scenario.Add(501 * kMs, 0, steps::Switch{.next = 0, .recorded = false});
  scenario.Add(490 * kMs, 1, steps::Switch{kThird});
  scenario.Zone({495 * kMs, 1510 * kMs}, 1, "launch");
  scenario.Add(1498 * kMs, 1, steps::Create{kChild, 0});
  scenario.Add(1499 * kMs, 1, steps::Switch{0});
  scenario.Add(1500 * kMs, 0, steps::Switch{.next = kChild, .recorded = false});
  scenario.Add(1502 * kMs, 0, steps::Wake{kThird, 1});
  scenario.Add(1503 * kMs, 0, steps::Switch{0, Leave::kExits});
  scenario.Add(1503 * kMs, 1, steps::Switch{kThird});
  Runs();
  EXPECT_THAT(Outline(*trace, PathOfZone(*trace, "launch")),
              ::testing::ElementsAre("running Third 1003000", "unknown Child 4000", "ready Third 1000",
                                     "running Third 7000"));
}

TEST_P(MissingLinuxSwitch, AdvisesLargerBuffersOnlyWhereTheKernelLostEvents) {
  scenario.Zone({2 * kMs, 3 * kMs}, 0, "before");
  scenario.Add(4 * kMs, 0, steps::Lose{9});
  scenario.Zone({6 * kMs, 7 * kMs}, 0, "after");
  EXPECT_EQ(Runs(), "Old 1000-3000, ? 3000-6000, New 6000-400000");
  EXPECT_THAT(AdviceOnLoss(*trace, {4 * kMs, 5 * kMs}), HasSubstr("larger buffers"));
  EXPECT_THAT(AdviceOnLoss(*trace, {8 * kMs, 9 * kMs}), Not(HasSubstr("buffer")));
  EXPECT_EQ(LossSummary(*trace), "9 events in the kernel; record less, or give the kernel a larger --buffer");
  EXPECT_EQ(LossSummary(Loss{.events = 7, .by_recorder = 7}),
            "7 events in the recorder; mark, probe or sample less");
}

// Threads take turns and mark their work. Some switches are left out, but no two in a row.
TEST_P(MissingSwitch, NeverGivesARunToAThreadThatDidNotHaveTheCpu) {
  std::mt19937 random(7);
  std::map<Time, int32_t> truth{{400 * kMs, 0}};
  bool was_recorded = true;
  for (Time ts = 401 * kMs; ts < 2000 * kMs; ts += kMs) {
    constexpr int32_t kTids[] = {kOld, kNew, kThird};
    const int32_t next = kTids[random() % std::size(kTids)];
    if (next != truth.rbegin()->second) {
      was_recorded = !was_recorded || random() % 3 != 0;
      scenario.Add(ts, 0, steps::Switch{next, Leave::kPreempted, was_recorded});
      truth[ts] = next;
    }
    if (random() % 2 == 0) scenario.Zone({ts + 200 * kUs, ts + 700 * kUs}, 0, "work");
  }
  Runs();
  const Cpu& cpu = trace->scheduling.cpus[0];
  ASSERT_GT(cpu.inferred_rows.size(), 200);
  for (size_t number = cpu.RunNumberAt(401 * kMs); number + 1 < cpu.RunCount(); ++number) {
    const stallscope::Run run = cpu.RunAt(number);
    if (run.broken || run.range.empty()) continue;
    const auto after = truth.upper_bound(run.range.start);
    ASSERT_EQ(trace->TidOf(run.thread), std::prev(after)->second) << run.range.start;
    ASSERT_TRUE(after == truth.end() || run.range.end <= after->first) << run.range.start;
  }
}

}  // namespace
}  // namespace stallscope::testing
