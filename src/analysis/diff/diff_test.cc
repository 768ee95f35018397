#include "analysis/diff/diff.h"

#include <random>

#include "builders/game.h"
#include "support/traces.h"

namespace stallscope::testing {
namespace {

using namespace builders;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

class Diff : public ::testing::Test {
 protected:
  // Each run has other ids, other jitter, and a machine that is up to 1.5% faster or slower.
  std::vector<RunProfile> Runs(GameOptions options, size_t count = 3, System system = System::kLinux) {
    std::vector<RunProfile> runs;
    while (runs.size() < count) {
      options.seed = random_();
      options.load = 0.985 + static_cast<double>(random_() % 300) / 10'000;
      runs.push_back(*ProfileRun(*Import(SimulateGame(options).scenario.Write(system)), {.zone = "frame"}));
    }
    return runs;
  }

  static GameOptions Clean(Shape shape, Pacing pacing) {
    return {.shape = shape, .frames = 40, .pacing = pacing, .plant_every = 0};
  }
  static GameOptions With(GameOptions options, const std::string& zone, Duration extra = kMs) {
    options.zone_extras[zone] = extra;
    return options;
  }

 private:
  std::mt19937 random_{1};
};

TEST_F(Diff, OfABuildAgainstItselfStaysQuiet) {
  for (const size_t count : {1, 3}) {
    int alarms = 0;
    for (int attempt = 0; attempt < 20; ++attempt) {
      const GameOptions options = Clean(attempt % 2 == 0 ? Shape::kPool : Shape::kPipelined,
                                        attempt % 4 < 2 ? Pacing::kFree : Pacing::kVsync);
      alarms += CompareRuns(Runs(options, count), Runs(options, count)).is_regression ? 1 : 0;
    }
    EXPECT_LE(alarms, 1) << count << " runs a side";
  }
}

TEST_F(Diff, CatchesAndNamesAMillisecondOnThePathEvenUnderACap) {
  for (const System system : {System::kLinux, System::kWindows}) {
    for (const Pacing pacing : {Pacing::kFree, Pacing::kVsync, Pacing::kLimiter}) {
      const GameOptions options = Clean(Shape::kSerial, pacing);
      const Comparison comparison =
          CompareRuns(Runs(options, 3, system), Runs(With(options, "record"), 3, system));
      EXPECT_TRUE(comparison.is_regression) << comparison.verdict;
      EXPECT_THAT(comparison.verdict, HasSubstr("On the path, CPU work in record grew"));
      EXPECT_EQ(comparison.p50.verdict,
                pacing == Pacing::kFree ? Change::Verdict::kWorse : Change::Verdict::kSame);
      EXPECT_LT(comparison.busy.low, kMs);
      EXPECT_GT(comparison.busy.high, kMs);
    }
  }
}

TEST_F(Diff, CallsAMillisecondOffThePathHarmless) {
  const GameOptions options = Clean(Shape::kPipelined, Pacing::kVsync);
  const Comparison comparison = CompareRuns(Runs(options), Runs(With(options, "simulate")));
  EXPECT_FALSE(comparison.is_regression);
  ASSERT_EQ(comparison.off_path.size(), 1);
  EXPECT_NEAR(comparison.off_path[0].size(), kMs, 150 * kUs);
  EXPECT_THAT(comparison.verdict,
              ::testing::AllOf(HasSubstr("CPU work in simulate grew"), HasSubstr("harmless")));
}

TEST_F(Diff, DoesNotFailAnImprovement) {
  const GameOptions options = Clean(Shape::kSerial, Pacing::kFree);
  const Comparison comparison = CompareRuns(Runs(With(options, "record")), Runs(options));
  EXPECT_FALSE(comparison.is_regression);
  EXPECT_THAT(comparison.verdict, HasSubstr("Improvement"));
  EXPECT_THAT(comparison.caveats, IsEmpty());
  EXPECT_THAT(CompareRuns(Runs(options, 1), Runs(options, 1)).caveats, Not(IsEmpty()));
}

TEST_F(Diff, CatchesNewHitchesThatLeaveTheTypicalFrameAlone) {
  const GameOptions clean{.frames = 100, .plant_every = 0};
  const Comparison comparison = CompareRuns(Runs(clean), Runs({.frames = 100, .kinds = {PlantKind::kSleep}}));
  EXPECT_EQ(comparison.p50.verdict, Change::Verdict::kSame);
  EXPECT_EQ(comparison.late_share.verdict, Change::Verdict::kWorse);
  EXPECT_THAT(comparison.verdict, HasSubstr("More frames are late for a sleep"));
}

// Worked by hand: the pooled variance is 1, so the margin is 4.604 times the root of 2/3.
TEST(DiffInterval, NoiseElsewhereOnThePathHidesNoWorkThatSurelyGrew) {
  const auto runs = [](double work) {
    std::vector<RunProfile> all;
    for (const double noise : {0.0, 2.0, 1.0}) {
      RunProfile& run = all.emplace_back(RunProfile{.frames = 100, .p50 = {8.0 * kMs}});
      run.busy = {(work + noise) * kMs};
      run.on_path["CPU work in Sim"] = run.work["CPU work in Sim"] = {(work + noise / 100) * kMs};
      run.kinds["CPU work in Sim"] = "cpu";
    }
    return all;
  };
  const Comparison comparison = CompareRuns(runs(1), runs(2));
  EXPECT_EQ(comparison.busy.verdict, Change::Verdict::kSame);
  EXPECT_TRUE(comparison.is_regression);
  EXPECT_THAT(comparison.verdict, ::testing::HasSubstr("CPU work in Sim grew by 1.000 ms"));
}

TEST(DiffInterval, IsStudentsOverTheRuns) {
  const auto runs = [](std::initializer_list<double> medians) {
    std::vector<RunProfile> all;
    for (const double median : medians) all.push_back({.frames = 100, .p50 = {median * kMs}});
    return all;
  };
  const Change change = CompareRuns(runs({9, 10, 11}), runs({12, 13, 14})).p50;
  EXPECT_NEAR(change.low, -0.759 * kMs, kUs);
  EXPECT_NEAR(change.high, 6.759 * kMs, kUs);
  EXPECT_EQ(change.verdict, Change::Verdict::kSame);
}

}  // namespace
}  // namespace stallscope::testing
