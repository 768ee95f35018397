#include "analysis/diff/diff.h"

#include <fmt/core.h>

#include <random>

#include "builders/game.h"
#include "report/comparison_text.h"
#include "support/traces.h"

namespace stallscope::testing {
namespace {

using namespace builders;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

RunProfile ProfileOf(const Scenario& scenario, System system = System::kLinux) {
  const TracePtr trace = Import(scenario.Write(system));
  return *ProfileRun(*trace, *FindFrames(*trace, {.zone = "frame"}));
}

// Five milliseconds a frame, with these on its path.
RunProfile RunWith(const std::map<ActivityName, double>& milliseconds) {
  RunProfile run{.frames = 100, .p50 = {5.0 * kMs}, .busy = {5.0 * kMs}};
  for (const auto& [activity, time] : milliseconds) run.on_path[activity] = {time * kMs};
  return run;
}

bool HasWorseRow(const Comparison& comparison) {
  return std::ranges::any_of(TableOf(comparison),
                             [](const auto& row) { return !row.empty() && row.back() == "worse"; });
}

class Diff : public ::testing::Test {
 protected:
  // Each run has other ids, other jitter, and a machine that is up to 1.5% faster or slower.
  std::vector<RunProfile> Runs(GameOptions options, size_t count = 3, System system = System::kLinux) {
    std::vector<RunProfile> runs;
    while (runs.size() < count) {
      options.seed = random_();
      options.load = 0.985 + static_cast<double>(random_() % 300) / 10'000;
      runs.push_back(ProfileOf(SimulateGame(options).scenario, system));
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
      alarms += CompareRuns(Runs(options, count), Runs(options, count)).is_regression() ? 1 : 0;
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
      EXPECT_TRUE(comparison.is_regression()) << VerdictOf(comparison);
      EXPECT_THAT(VerdictOf(comparison), HasSubstr("On the path, CPU work in record grew"));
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
  EXPECT_FALSE(comparison.is_regression());
  ASSERT_EQ(comparison.off_path.size(), 1);
  EXPECT_NEAR(comparison.off_path[0].size(), kMs, 150 * kUs);
  EXPECT_THAT(VerdictOf(comparison),
              ::testing::AllOf(HasSubstr("CPU work in simulate grew"), HasSubstr("harmless")));
}

TEST_F(Diff, DoesNotFailAnImprovement) {
  const GameOptions options = Clean(Shape::kSerial, Pacing::kFree);
  const Comparison comparison = CompareRuns(Runs(With(options, "record")), Runs(options));
  EXPECT_FALSE(comparison.is_regression());
  EXPECT_THAT(VerdictOf(comparison), HasSubstr("Improvement"));
  EXPECT_THAT(CaveatsOf(comparison), IsEmpty());
  EXPECT_THAT(CaveatsOf(CompareRuns(Runs(options, 1), Runs(options, 1))), Not(IsEmpty()));
}

TEST_F(Diff, CatchesNewHitchesThatLeaveTheTypicalFrameAlone) {
  const GameOptions clean{.frames = 100, .plant_every = 0};
  const Comparison comparison = CompareRuns(Runs(clean), Runs({.frames = 100, .kinds = {PlantKind::kSleep}}));
  EXPECT_EQ(comparison.p50.verdict, Change::Verdict::kSame);
  EXPECT_EQ(comparison.late_share.verdict, Change::Verdict::kWorse);
  EXPECT_THAT(VerdictOf(comparison), HasSubstr("More frames are late for a sleep"));
}

// Each frame works for `work(frame)`, after another program has had its core for `taken`.
Scenario LoopOf(int frames, const std::function<Duration(int)>& work, Duration taken = 0, Duration hang = 0) {
  Scenario scenario(2);
  scenario.threads[104] = {100, "Main", "game"};
  scenario.threads[204] = {200, "Hog", "hog"};
  scenario.Add(0, 0, steps::Switch{104});
  Time now = kMs;
  for (int frame = 0; frame < frames; ++frame) {
    scenario.Add(now, 0, steps::Begin{"frame"});
    if (taken > 0) {
      scenario.Add(now + kUs, 0, steps::Switch{204, Leave::kPreempted});
      scenario.Add(now += taken, 0, steps::Switch{104, Leave::kPreempted});
    }
    scenario.Add(now += work(frame), 0, steps::End{});
  }
  if (hang > 0) scenario.Add(now, 0, steps::Begin{"frame"});
  scenario.Add(now + kUs, 0, steps::Switch{0});
  for (const uint32_t cpu : {0, 1})
    scenario.Run({now + hang + (cpu + 1) * kMs, now + hang + (cpu + 2) * kMs}, cpu, 204);
  return scenario;
}

Duration SteadyWork(int /*frame*/) { return 16 * kMs; }

TEST(DiffOfLoops, OneRunThatAnotherProgramSlowedIsNoRegression) {
  const RunProfile quiet = ProfileOf(LoopOf(50, SteadyWork));
  const RunProfile crowded = ProfileOf(LoopOf(50, SteadyWork, 3 * kMs));
  const Comparison comparison = CompareRuns({quiet}, {crowded});
  EXPECT_FALSE(comparison.is_regression());
  EXPECT_FALSE(HasWorseRow(comparison));
  EXPECT_NEAR(comparison.disturbance, 3 * kMs, 2 * kUs);
  EXPECT_TRUE(CompareRuns({quiet, quiet}, {crowded, crowded}).is_regression());
  EXPECT_TRUE(CompareRuns({crowded}, {ProfileOf(LoopOf(50, [](int) { return 18 * kMs; }))}).is_regression());
}

TEST(DiffOfLoops, ALongSlowdownIsARegression) {
  const RunProfile steady = ProfileOf(LoopOf(351, SteadyWork));
  const RunProfile slowed =
      ProfileOf(LoopOf(351, [](int frame) { return frame >= 150 && frame <= 200 ? 100 * kMs : 16 * kMs; }));
  const Comparison comparison = CompareRuns({steady}, {slowed});
  EXPECT_EQ(comparison.stall.verdict, Change::Verdict::kWorse);
  EXPECT_NEAR(comparison.stall.after, 51 * 84 * kMs, kMs);
  EXPECT_FALSE(CompareRuns({slowed}, {slowed}).is_regression());
}

TEST(DiffOfLoops, AHangInAnyRunIsARegression) {
  const RunProfile steady = ProfileOf(LoopOf(300, SteadyWork));
  const RunProfile hung = ProfileOf(LoopOf(300, SteadyWork, 0, 10 * kSecond));
  for (const Comparison& comparison :
       {CompareRuns({steady}, {hung}), CompareRuns({steady, steady, steady}, {steady, hung, steady})}) {
    EXPECT_TRUE(comparison.is_regression());
    EXPECT_THAT(VerdictOf(comparison), HasSubstr("the program hung, for at least 10.0"));
  }
  EXPECT_FALSE(CompareRuns({hung}, {steady}).is_regression());
}

// One process for each of `added`, with three scenes of 24, 20 and 14 ms a frame and so many microseconds
// more.
RunProfile ScenesWith(std::initializer_list<int> added) {
  std::string json = "[";
  int pid = 0;
  int64_t ts = 0;
  for (const int more : added) {
    json += fmt::format(R"({{"name":"process_name","ph":"M","pid":{},"args":{{"name":"game"}}}},)", ++pid);
    for (int frame = 0; frame < 300; ++frame) {
      const int length = std::array{24'000, 20'000, 14'000}[frame / 100] + more + frame % 7 * 10;
      json += fmt::format(R"({{"name":"frame","ph":"X","pid":{0},"tid":{0},"ts":{1},"dur":{2}}},)", pid, ts,
                          length);
      ts += length;
    }
  }
  json.back() = ']';
  const TracePtr trace = Import(json);
  return *ProfileRun(*trace, *FindFrames(*trace, {}));
}

TEST(DiffOfLoops, ScenesThatBothSidesHaveHideNoRegression) {
  EXPECT_TRUE(CompareRuns({ScenesWith({0})}, {ScenesWith({2000})}).is_regression());
  EXPECT_FALSE(CompareRuns({ScenesWith({0})}, {ScenesWith({50})}).is_regression());
}

TEST(DiffOfLoops, TheSlowestStartOfAProgramStandsForTheRun) {
  EXPECT_TRUE(CompareRuns({ScenesWith({0, 0})}, {ScenesWith({0, 2000})}).is_regression());
}

TEST(DiffRows, WorkThatGrewIsARegressionThoughASleepGaveWay) {
  const ActivityName sim{Activity::Kind::kCpu, "Sim"};
  const ActivityName sleep{Activity::Kind::kSleep, "frame"};
  const Comparison comparison =
      CompareRuns({RunWith({{sim, 2}, {sleep, 3}})}, {RunWith({{sim, 2.6}, {sleep, 2.4}})});
  EXPECT_TRUE(comparison.is_regression());
  EXPECT_TRUE(HasWorseRow(comparison));
  EXPECT_THAT(VerdictOf(comparison), HasSubstr("CPU work in Sim grew by 600.0 us"));
}

TEST(DiffRows, WorkThatOnlyMovedIsNotWorse) {
  const ActivityName sim{Activity::Kind::kCpu, "Sim"};
  const ActivityName draw{Activity::Kind::kCpu, "Draw"};
  const Comparison comparison =
      CompareRuns({RunWith({{sim, 2}, {draw, 3}})}, {RunWith({{sim, 3}, {draw, 2}})});
  EXPECT_FALSE(comparison.is_regression());
  EXPECT_FALSE(HasWorseRow(comparison));
  EXPECT_THAT(VerdictOf(comparison), HasSubstr("CPU work in Sim grew by 1.000 ms, but other parts shrank"));
}

TEST(DiffRows, ASleepInDoubtIsReadAsTheOtherRunReadsIt) {
  RunProfile sure = RunWith({{{Activity::Kind::kCap, "frame"}, 3}});
  sure.busy = {2.0 * kMs};
  RunProfile doubtful = RunWith({{{Activity::Kind::kSleep, "frame"}, 3}});
  EXPECT_TRUE(CompareRuns({sure}, {doubtful}).is_regression());
  doubtful.doubtful_sleeps = {"frame"};
  EXPECT_FALSE(CompareRuns({sure}, {doubtful}).is_regression());
}

TEST(DiffInterval, NoiseElsewhereOnThePathHidesNoWorkThatSurelyGrew) {
  const auto runs = [](double work) {
    std::vector<RunProfile> all;
    for (const double noise : {0.0, 2.0, 1.0}) {
      RunProfile& run = all.emplace_back(RunProfile{.frames = 100, .p50 = {8.0 * kMs}});
      run.busy = {(work + noise) * kMs};
      const ActivityName sim{Activity::Kind::kCpu, "Sim"};
      run.on_path[sim] = run.work[sim] = {(work + noise / 100) * kMs};
    }
    return all;
  };
  const Comparison comparison = CompareRuns(runs(1), runs(2));
  EXPECT_EQ(comparison.busy.verdict, Change::Verdict::kSame);
  EXPECT_TRUE(comparison.is_regression());
  EXPECT_THAT(VerdictOf(comparison), ::testing::HasSubstr("CPU work in Sim grew by 1.000 ms"));
}

// Worked by hand: the pooled variance is 1, so the margin is 4.604 times the root of 2/3.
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
