// Loops whose pace is set by a limiter, a sleep or another thread, which are easy to take for one another.
#include "analysis/pacing/caps.h"
#include "analysis/what_if/what_if.h"
#include "builders/scenario.h"
#include "report/activity_text.h"
#include "support/told.h"
#include "support/traces.h"

namespace stallscope::testing {
namespace {

using namespace builders;
using ::testing::AllOf;
using ::testing::HasSubstr;

constexpr int32_t kLooper = 104;
constexpr Duration kLimit = 8 * kMs;

class Loops : public ::testing::TestWithParam<System> {
 protected:
  Loops() {
    scenario.threads[kLooper] = {100, "Main", "game"};
    scenario.Add(0, 0, steps::Switch{kLooper});
  }

  void InZone(const char* name, const std::function<void()>& act) {
    scenario.Add(now += kUs, 0, steps::Begin{name});
    act();
    scenario.Add(now += kUs, 0, steps::End{});
  }
  void Work(Duration time) {
    InZone("Sim", [&] { now += time; });
  }
  void SleepUntil(Time end) {
    scenario.Add(now += kUs, 0, steps::Switch{0, Leave::kSleeps});
    scenario.Add(end, 0, steps::Interrupt{Source::kTimer, 2 * kUs, kLooper, 0});
    scenario.Add(now = end + 4 * kUs, 0, steps::Switch{kLooper});
  }
  // Sim takes 1 to 1.3 ms, and the limiter the rest of each Frame.
  void PlayLimited(const std::map<int, Duration>& extra_work,
                   const std::map<int, Duration>& late_timers = {}) {
    Time deadline = now;
    for (int frame = 0; frame < 60; ++frame) {
      InZone("Frame", [&] {
        Work(kMs + frame * 7 % 4 * 100 * kUs + (extra_work.contains(frame) ? extra_work.at(frame) : 0));
        deadline = std::max(deadline + kLimit, now);
        if (deadline > now) SleepUntil(deadline + (late_timers.contains(frame) ? late_timers.at(frame) : 0));
      });
    }
  }
  Told ExplainLoop(std::optional<Duration> budget = {}) {
    scenario.Add(now + kMs, 0, steps::Switch{0});
    trace = Import(scenario.Write(GetParam()));
    return Told(*trace, *FindFrames(*trace, {"Frame", budget}));
  }

  Scenario scenario{2};
  Time now = kMs;
  TracePtr trace;
};
INSTANTIATE_TEST_SUITE_P(Systems, Loops, ::testing::Values(System::kLinux, System::kWindows),
                         [](const auto& test) { return test.param == System::kLinux ? "Linux" : "Windows"; });

TEST_P(Loops, PollingThatRecursEveryFewFramesIsNoLimiter) {
  for (int frame = 0; frame < 90; ++frame) {
    InZone("Frame", [&] {
      Work(5 * kMs);
      for (int poll = 0; poll < (frame % 15 == 7 ? 12 : 0); ++poll)
        InZone("Poll", [&] { SleepUntil(now + kMs); });
    });
  }
  const Told explanation = ExplainLoop();
  ASSERT_EQ(explanation.findings.size(), 1);
  EXPECT_THAT(explanation.texts[0].account, AllOf(HasSubstr("Main slept for 12.0"), HasSubstr("in Poll")));
  EXPECT_EQ(explanation.texts[0].headline, "6 frames were late because Main slept.");
}

TEST_P(Loops, OnePathOfALongRunFindsItsLimiterInTheTimeAroundIt) {
  for (int turn = 0; turn < 10'000; ++turn) {  // 80 s.
    InZone("Frame", [&] {
      Work(kMs + turn * 7 % 4 * 100 * kUs);
      SleepUntil((turn + 1) * kLimit);
    });
  }
  trace = Import(scenario.Write(GetParam()));
  const ThreadId looper = *trace->FindThread(kLooper, now);
  const Zone& frame = trace->zones.LevelsOf(looper)[0][5000];
  const Caps caps(*trace, CadenceNear(*trace, TargetOf(*trace, trace->zones.all.IdOf(frame))));
  EXPECT_NEAR(static_cast<double>(caps.cadence().beats.size()), 60.0 * kSecond / kLimit, 10);
  EXPECT_NEAR(static_cast<double>(std::ranges::count_if(caps.SlackOf(looper), &Slack::is_cap)),
              60.0 * kSecond / kLimit, 10);
  // What-if needs every turn, since any of them may show whom the thread waits for.
  EXPECT_EQ(CadenceOf(*trace, trace->zones.all.IdOf(frame)).beats.size(), 10'000);
}

TEST_P(Loops, LimitersAreOutOfDateOnlyOnceANewSymbolIsFound) {
  PlayLimited({});
  ExplainLoop();
  const auto find_symbol = [&](const char* name) {
    FoundSymbols::Of(*trace).Replace(StringId::kEmpty, {{16, {{name}}}});
  };
  find_symbol("Work");
  const Caps caps(*trace, {});
  EXPECT_TRUE(caps.IsCurrent());
  find_symbol("Work");
  EXPECT_TRUE(caps.IsCurrent());
  find_symbol("Spin");
  EXPECT_FALSE(caps.IsCurrent());
}

TEST_P(Loops, ALimiterThatWakesLateIsChargedOnlyForThat) {
  PlayLimited({}, {{30, 3 * kMs}});
  const Told explanation = ExplainLoop();
  ASSERT_EQ(explanation.late_frames.size(), 1);
  const ToldCause& cause = explanation.first_causes[0];
  EXPECT_NEAR(cause.excess, 3 * kMs, 10 * kUs);
  EXPECT_THAT(cause.text, HasSubstr("past the deadline of its frame limiter"));
}

TEST_P(Loops, ABudgetUnderTheCapBlamesTheCap) {
  PlayLimited({});
  const Told explanation = ExplainLoop(5 * kMs);
  ASSERT_FALSE(explanation.findings.empty());
  EXPECT_THAT(explanation.texts[0].account, HasSubstr("went to the frame limiter in Frame"));
  EXPECT_GE(explanation.findings[0].late.size(), 59);
}

TEST_P(Loops, AHitchThatIsScaledAwayMeetsTheLimiterAgain) {
  PlayLimited({{30, 11 * kMs}});
  ExplainLoop();
  const Prediction prediction = *Predict(*trace, *FindZoneTarget(*trace, "Frame", 30), {{"Sim", 0.1}});
  EXPECT_NEAR(prediction.predicted, kLimit, 10 * kUs);
  EXPECT_THAT(Describe(prediction.bottleneck->activity), HasSubstr("limiter"));
}

// Main is two frames ahead of Render, which therefore never waits.
TEST_P(Loops, TheSlowestStageOfAPipelineIsTheBound) {
  constexpr int32_t kRender = 108;
  constexpr Duration kSubmit = 3 * kMs;
  scenario.threads[kRender] = {100, "Render", "game"};
  scenario.Add(3 * kMs, 1, steps::Switch{kRender});
  for (int frame = 0; frame < 150; ++frame) {
    scenario.Zone({(frame + 1) * kSubmit + 2 * kUs, (frame + 2) * kSubmit - 2 * kUs}, 1, "Submit");
    const Time slot_freed = frame * kSubmit;
    InZone("Frame", [&] {
      Work(2 * kMs);
      if (slot_freed < now + 10 * kUs) return;
      scenario.Add(now + kUs, 0, steps::Switch{0});
      scenario.Add(slot_freed, 1, steps::Wake{kLooper, 0});
      scenario.Add(now = slot_freed + 4 * kUs, 0, steps::Switch{kLooper});
    });
  }
  scenario.Add(152 * kSubmit, 1, steps::Switch{0});
  EXPECT_THAT(ExplainLoop().verdict,
              AllOf(HasSubstr("most of all CPU work in Submit"), HasSubstr("(333.3 a second)")));
}

TEST_P(Loops, AShortWaitInEachFrameForABusyThreadHidesNoHitch) {
  constexpr int32_t kBaker = 108;
  scenario.threads[kBaker] = {100, "Baker", "game"};
  scenario.Add(0, 1, steps::Switch{kBaker});
  for (int frame = 0; frame < 60; ++frame) {
    InZone("Frame", [&] {
      Work(frame == 40 ? 14 * kMs : 4 * kMs);
      scenario.Add(now + kUs, 0, steps::Switch{0});
      scenario.Add(now += kMs / 2, 1, steps::Wake{kLooper, 0});
      scenario.Add(now += 4 * kUs, 0, steps::Switch{kLooper});
    });
  }
  scenario.Add(now + kMs, 1, steps::Switch{0});
  const Told explanation = ExplainLoop();
  ASSERT_EQ(explanation.findings.size(), 1);
  EXPECT_THAT(explanation.texts[0].account, HasSubstr("Main ran for 14.00 ms in Sim"));
  EXPECT_NEAR(explanation.first_causes[0].excess, 10 * kMs, kMs);
  EXPECT_THAT(explanation.verdict, HasSubstr("most of all CPU work in Sim"));
}

}  // namespace
}  // namespace stallscope::testing
