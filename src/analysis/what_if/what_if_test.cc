// A prediction is held to what the changed program really does when it is simulated again.
#include "analysis/what_if/what_if.h"

#include "analysis/what_if/replay.h"
#include "builders/game.h"
#include "demo.h"
#include "report/activity_text.h"
#include "report/prediction_text.h"
#include "support/traces.h"

namespace stallscope::testing {
namespace {

using namespace builders;
using ::testing::Contains;
using ::testing::HasSubstr;

class WhatIf : public ::testing::TestWithParam<System> {
 protected:
  void Record(const Scenario& scenario) { trace = Import(scenario.Write(GetParam())); }
  Prediction PredictZone(const std::vector<Scale>& scales, size_t nth = 0, const char* zone = "frame") const {
    Result<Prediction> prediction = Predict(*trace, *FindZoneTarget(*trace, zone, nth), scales);
    if (!prediction) throw std::runtime_error(prediction.error().message);
    return *prediction;
  }
  // Windows names a queue by its engine.
  std::string QueueName() const { return trace->gpu.queues.begin()->name; }

  void ExpectCloseToARerun(GameOptions options, const std::string& name, double factor) {
    constexpr size_t kFirst = 12;
    constexpr size_t kCount = 6;
    SCOPED_TRACE(::testing::Message() << NameOf(options.shape) << " " << name << "=" << factor);
    options.frames = 20;
    options.plant_every = 0;
    Record(SimulateGame(options).scenario);
    (name == "gfx" ? options.queue_factors : options.zone_factors)[name] = factor;
    const Game changed = SimulateGame(options);
    double predicted = 0;
    double real = 0;
    for (size_t frame = kFirst; frame < kFirst + kCount; ++frame) {
      predicted +=
          static_cast<double>(PredictZone({{name == "gfx" ? QueueName() : name, factor}}, frame).predicted) /
          kCount;
      real += static_cast<double>(changed.frames[frame].zone.length()) / kCount;
    }
    EXPECT_NEAR(predicted, real, real / 10);
  }

  // Main hands Helper 4 ms of work, does 6 ms itself, finds Helper done, and works 2 ms more.
  static Scenario ForkAndJoin() {
    Scenario scenario(2);
    scenario.threads[104] = {100, "Main", "game"};
    scenario.threads[108] = {100, "Helper", "game"};
    scenario.Run({0, 100 * kUs}, 1, 108);
    scenario.Add(0, 0, steps::Switch{104});
    scenario.Add(kMs, 0, steps::Begin{"frame"});
    scenario.Add(2 * kMs, 0, steps::Wake{108, 1});
    scenario.Run({2 * kMs, 6 * kMs}, 1, 108, "Cull");
    scenario.Zone({2 * kMs + kUs, 8 * kMs}, 0, "Physics");
    scenario.Zone({8 * kMs, 10 * kMs}, 0, "Draw");
    scenario.Add(10 * kMs, 0, steps::End{});
    scenario.Add(11 * kMs, 0, steps::Switch{0});
    return scenario;
  }

  // In each frame Main hands Mixer 6 ms of work and does 8 ms itself. In frame 5 Mixer takes `once` instead.
  static Scenario HandOver(Duration once, bool waits, int frames = 40) {
    Scenario scenario(2);
    scenario.threads[104] = {100, "Main", "game"};
    scenario.threads[108] = {100, "Mixer", "game"};
    scenario.Run({0, 100 * kUs}, 1, 108);
    scenario.Add(0, 0, steps::Switch{104});
    Time now = kMs;
    Time done = 0;
    const auto wait_for_mixer = [&] {
      scenario.Add(now + kUs, 0, steps::Switch{0});
      scenario.Add(done - kUs, 1, steps::Wake{104, 0});
      scenario.Add(now = done + kUs, 0, steps::Switch{104});
    };
    for (int frame = 0; frame < frames; ++frame) {
      scenario.Add(now, 0, steps::Begin{"frame"});
      if (done < now) {
        if (frame > 0) scenario.Add(done, 1, steps::Switch{0});
        scenario.Add(now + kUs, 0, steps::Wake{108, 1});
        scenario.Add(done = now + 2 * kUs, 1, steps::Switch{108});
      }
      scenario.Zone({done, done + (frame == 5 ? once : 6 * kMs) - 2 * kUs}, 1, "Mix");
      done += frame == 5 ? once : 6 * kMs;
      scenario.Zone({now + 2 * kUs, now + 8 * kMs}, 0, "Sim");
      now += 8 * kMs;
      if (waits && done > now) wait_for_mixer();
      scenario.Add(now += kUs, 0, steps::End{});
    }
    // Any program may wait for its threads as it ends.
    done = now + kMs;
    wait_for_mixer();
    scenario.Add(done, 1, steps::Switch{0});
    scenario.Add(now + kMs, 0, steps::Switch{0});
    return scenario;
  }

  TracePtr trace;
};
INSTANTIATE_TEST_SUITE_P(Systems, WhatIf, ::testing::Values(System::kLinux, System::kWindows),
                         [](const auto& test) { return test.param == System::kLinux ? "Linux" : "Windows"; });

TEST_P(WhatIf, WithNothingChangedGivesEachFrameItsOwnLength) {
  for (uint8_t shape = 0; shape < static_cast<uint8_t>(Shape::kLostEvents); ++shape) {
    if (static_cast<Shape>(shape) == Shape::kKernelThread && GetParam() == System::kWindows) continue;
    Record(SimulateGame({.shape = static_cast<Shape>(shape), .frames = 30}).scenario);
    for (size_t frame = 0; frame < 30; frame += 2) {
      const Prediction prediction = PredictZone({{"record", 1}}, frame);
      EXPECT_EQ(prediction.predicted, prediction.actual) << NameOf(static_cast<Shape>(shape)) << " " << frame;
    }
  }
}

TEST_P(WhatIf, LandsWithinATenthOfRunningTheChangedProgram) {
  for (const Shape shape : {Shape::kSerial, Shape::kPipelined, Shape::kPool, Shape::kInFlight}) {
    for (const double factor : {0.5, 3.0}) {
      for (const char* name : {shape == Shape::kPool ? "collide" : "simulate", "record", "gfx"})
        ExpectCloseToARerun({.shape = shape, .pacing = Pacing::kFree}, name, factor);
    }
  }
}

TEST_P(WhatIf, KeepsToACapUntilTheWorkOutgrowsIt) {
  for (const Pacing pacing : {Pacing::kVsync, Pacing::kLimiter}) {
    for (const double factor : {0.2, 1.5, 8.0}) ExpectCloseToARerun({.pacing = pacing}, "simulate", factor);
    const Prediction faster = PredictZone({{"simulate", 0.2}}, 15);
    EXPECT_NEAR(faster.predicted, faster.actual, 10 * kUs);
    EXPECT_THAT(Describe(faster.bottleneck->activity),
                HasSubstr(pacing == Pacing::kVsync ? "vsync" : "limiter"));
  }
}

TEST_P(WhatIf, GainsNothingFromWorkOffThePath) {
  Record(SimulateGame({.shape = Shape::kOffPath, .frames = 30, .pacing = Pacing::kFree, .plant_every = 0})
             .scenario);
  for (size_t frame = 10; frame < 20; ++frame) {
    const Prediction prediction = PredictZone({{"stream", 0.1}, {"audio", 0}}, frame);
    EXPECT_EQ(prediction.predicted, prediction.actual);
  }
}

TEST_P(WhatIf, NamesTheHelperThatWasNeverWaitedForAsTheNextBottleneck) {
  Record(ForkAndJoin());
  const Prediction prediction = PredictZone({{"Physics", 0.25}});
  EXPECT_EQ(prediction.actual, 9 * kMs);
  EXPECT_NEAR(prediction.predicted, 7 * kMs, 2 * kUs);
  EXPECT_NEAR(prediction.without_presumed, 4500 * kUs, 2 * kUs);
  EXPECT_EQ(Describe(prediction.bottleneck->activity), "CPU work in Cull");
  EXPECT_EQ(prediction.low, prediction.without_presumed);
  EXPECT_EQ(prediction.high, prediction.predicted);
  EXPECT_THAT(AssumptionsOf(*trace, prediction), Contains(HasSubstr("Main waits for Helper")));
  EXPECT_EQ(PredictZone({{"Cull", 0.5}}).predicted, 9 * kMs);
  EXPECT_EQ(PredictZone({{"Cull", 2}}).predicted, 11 * kMs);
}

TEST_P(WhatIf, GivesARangeIfAHelperWasAlwaysDoneInTime) {
  Record(HandOver(6 * kMs, false));
  const Prediction prediction = PredictZone({{"Sim", 0.25}}, 30);
  EXPECT_NEAR(prediction.low, 2 * kMs, 20 * kUs);
  EXPECT_NEAR(prediction.high, 6 * kMs, 20 * kUs);
  EXPECT_THAT(
      SummaryOf(*trace, *FindZoneTarget(*trace, "frame", 30), prediction),
      ::testing::AllOf(HasSubstr("would take between 2.0"), HasSubstr("whether Main waits for Mixer")));
  EXPECT_TRUE(PredictZone({{"Sim", 0.9}}, 30).is_settled());
}

TEST_P(WhatIf, LearnsFromOneSlowTurnWhetherAHelperIsWaitedFor) {
  for (const bool waits : {false, true}) {
    Record(HandOver(11 * kMs, waits));
    const Prediction prediction = PredictZone({{"Sim", 0.25}}, 30);
    EXPECT_NEAR(prediction.predicted, waits ? 6 * kMs : 2 * kMs, 20 * kUs);
    EXPECT_EQ(prediction.low, prediction.predicted);
    EXPECT_EQ(prediction.high, prediction.predicted);
  }
}

TEST_P(WhatIf, LearnsThatAlsoFromATurnLongBefore) {
  Record(HandOver(11 * kMs, true, 4200));
  const Prediction prediction = PredictZone({{"Sim", 0.25}}, 4100);
  EXPECT_NEAR(prediction.low, 6 * kMs, 20 * kUs);
}

TEST_P(WhatIf, ScalesAZoneThatCallsItselfOnceHoweverDeep) {
  constexpr int kDepth = 4000;
  Scenario scenario(1);
  scenario.threads[104] = {100, "Main", "game"};
  scenario.Add(0, 0, steps::Switch{104});
  Time now = kMs;
  scenario.Add(now, 0, steps::Begin{"frame"});
  for (int level = 0; level < kDepth; ++level) scenario.Add(now += kUs, 0, steps::Begin{"Visit"});
  for (int level = 0; level <= kDepth; ++level) scenario.Add(now += kUs, 0, steps::End{});
  scenario.Add(now + kMs, 0, steps::Switch{0});
  Record(scenario);
  EXPECT_EQ(PredictZone({{"Visit", 0.5}}).predicted, 2 * kUs + (2 * kDepth - 1) * kUs / 2);
}

// Main wakes them all at once, and each waits behind all before it.
TEST_P(WhatIf, NeedsNoMoreForEachWorkerWhenManyShareACore) {
  std::vector<size_t> sizes;
  for (const int workers : {60, 600}) {
    Scenario scenario(2);
    scenario.threads[104] = {100, "Main", "game"};
    scenario.Add(0, 0, steps::Switch{104});
    scenario.Add(kMs, 0, steps::Begin{"frame"});
    Time now = kMs;
    for (int worker = 0; worker < workers; ++worker) {
      const int32_t tid = 1000 + 4 * worker;
      scenario.threads[tid] = {100, "Worker", "game"};
      scenario.Add(kMs, 0, steps::Wake{tid, 1});
      scenario.Add(now, 1, steps::Switch{tid});
      scenario.Zone({now, now + 100 * kUs}, 1, "Job");
      now += 100 * kUs;
    }
    scenario.Add(kMs + kUs, 0, steps::Switch{0});
    scenario.Add(now, 1, steps::Wake{104, 0});
    scenario.Add(now, 1, steps::Switch{0});
    scenario.Add(now, 0, steps::Switch{104});
    scenario.Add(now + kUs, 0, steps::End{});
    scenario.Add(now + kMs, 0, steps::Switch{0});
    Record(scenario);
    EXPECT_NEAR(PredictZone({{"Job", 0.5}}).predicted, workers * 50 * kUs, workers * kUs);
    const PathTarget target = *FindZoneTarget(*trace, "frame", 0);
    const Activities activities(*trace, CadenceOf(*trace, target.zone));
    sizes.push_back(BuildGraph(*trace, activities, Scaling(*trace, target.range, nullptr), target,
                               {target.range.start}, nullptr)
                        .nodes.size());
  }
  EXPECT_LT(sizes[1], 15 * sizes[0]);
}

TEST_P(WhatIf, ShortensTheWaitForACoreWithItsHoldersWork) {
  Record(demo::MakeDemo());
  const PathTarget stalled = *FindZoneTarget(*trace, "MainLoop", {});
  EXPECT_NEAR(Predict(*trace, stalled, {{"TaskWrapper", 0.5}})->predicted, 25 * kMs - 4500 * kUs, 100 * kUs);
  EXPECT_THAT(Predict(*trace, stalled, {{"Nothing", 0.5}}).error().message, HasSubstr("Nothing"));
}

// Two workers take one job of 4 ms and then eight of 1 ms from one queue.
TEST_P(WhatIf, SharesAPoolsJobsOutAgain) {
  Scenario scenario(3);
  scenario.threads[104] = {100, "Main", "game"};
  scenario.Add(0, 0, steps::Switch{104});
  scenario.Add(kMs, 0, steps::Begin{"frame"});
  for (const uint32_t cpu : {1, 2}) {
    const int32_t tid = 104 + 4 * static_cast<int32_t>(cpu);
    scenario.threads[tid] = {100, "Worker", "game"};
    scenario.Run({0, 100 * kUs}, cpu, tid);
    scenario.Add(kMs, 0, steps::Wake{tid, cpu});
    scenario.Add(kMs, cpu, steps::Switch{tid});
    if (cpu == 1) scenario.Zone({kMs, 5 * kMs}, cpu, "Large");
    for (Time ts = cpu == 1 ? 5 * kMs : kMs; ts < 7 * kMs; ts += kMs)
      scenario.Zone({ts, ts + kMs}, cpu, "Small");
    if (cpu == 2) scenario.Add(7 * kMs, cpu, steps::Wake{104, 0});
    scenario.Add(7 * kMs, cpu, steps::Switch{0});
  }
  scenario.Add(kMs, 0, steps::Switch{0});
  scenario.Add(7 * kMs, 0, steps::Switch{104});
  scenario.Add(8 * kMs, 0, steps::End{});
  scenario.Add(9 * kMs, 0, steps::Switch{0});
  Record(scenario);
  EXPECT_NEAR(PredictZone({{"Large", 0.5}}).predicted, 6 * kMs, kUs);
  EXPECT_NEAR(PredictZone({{"Large", 2}}).predicted, 9 * kMs, kUs);
}

}  // namespace
}  // namespace stallscope::testing
