// Each way of writing a frame limiter is a cap, and a sleep of a set length is none. A prediction is held to
// what the same loop does when it is played with the work scaled.
#include <random>

#include "analysis/diff/diff.h"
#include "analysis/what_if/what_if.h"
#include "builders/scenario.h"
#include "support/sampled_program.h"
#include "support/told.h"
#include "support/traces.h"

namespace stallscope::testing {
namespace {

using namespace builders;
using ::testing::HasSubstr;
using ::testing::Not;

enum class Ending : uint8_t {
  kResetsDeadline,
  kCatchesUp,
  kTimeLeft,
  kWholeMilliseconds,
  kSteps,
  kSpins,
  kSleepsThenSpins,
  kCompositor,
  kFreeCompositor,  // It does not wake for the request.
  kSetSleep,
  kSetSteps,
  kRandomSleep,
  kSetWork,
  kPollsWorker,
  kSleepingServer,
};

struct PacedOptions {
  Ending ending;
  Duration work = 2500 * kUs;
  Duration jitter = 1500 * kUs;  // Of the work.
  Duration sleep = 4 * kMs;      // If it has a set length.
  std::map<int, Duration> extra_work;
  std::map<int, Duration> extra_sleep;
  double factor = 1;
};

// Each Frame works in Sim and then lets time pass. Timers are 50 to 70 us late.
class PacedLoop {
 public:
  static constexpr Duration kPeriod = kSecond / 120;
  static constexpr int kFrames = 100;

  explicit PacedLoop(PacedOptions options) : options_(std::move(options)) {
    const bool is_own = options_.ending == Ending::kPollsWorker;
    scenario_.threads[kMain] = {100, "Main", "game"};
    scenario_.threads[kOther] = {is_own ? 100 : 200, "Other", is_own ? "game" : "other"};
    scenario_.Add(0, 0, steps::Switch{kMain});
    scenario_.Run({0, 100 * kUs}, 1, kOther, "Start");  // A zone tells its process.
    for (int frame = 0; frame < kFrames; ++frame) PlayFrame(frame);
    scenario_.Add(now_ + kMs, 0, steps::Switch{0});
    trace_ = Import(scenario_.Write(System::kLinux));
  }

  Duration typical() const { return (now_ - kMs) / kFrames; }
  Told Explained() const { return Told(*trace_, FrameOptions{"Frame"}); }
  RunProfile Profile() const { return *ProfileRun(*trace_, *FindFrames(*trace_, {"Frame"})); }
  Prediction WithSimScaled(double factor, size_t frame = 60) const {
    return *Predict(*trace_, *FindZoneTarget(*trace_, "Frame", frame), {{"Sim", factor}});
  }

 private:
  static constexpr int32_t kMain = 104;
  static constexpr int32_t kOther = 208;

  Duration Below(Duration most) { return static_cast<Duration>(random_() % 1000) * most / 1000; }

  void Sleep(Duration time) {
    if (time <= 0) return;
    scenario_.Add(now_ + kUs, 0, steps::Switch{0});
    now_ += time + 50 * kUs + Below(20 * kUs);
    scenario_.Add(now_, 0, steps::Interrupt{Source::kTimer, 2 * kUs, kMain, 0});
    scenario_.Add(now_ += 4 * kUs, 0, steps::Switch{kMain});
    now_ += kUs;
  }

  // The other program takes a request, sleeps until `answer`, and wakes Main.
  void Ask(Time answer, bool wakes_it = true) {
    if (wakes_it) scenario_.Add(now_, 0, steps::Wake{kOther, 1});
    scenario_.Add(now_ + kUs, 0, steps::Switch{0});
    if (wakes_it) scenario_.Run({now_ + 2 * kUs, now_ + 20 * kUs}, 1, kOther);
    scenario_.Add(answer, 1, steps::Interrupt{Source::kTimer, 2 * kUs, kOther, 1});
    scenario_.Add(answer + 4 * kUs, 1, steps::Switch{kOther});
    scenario_.Add(answer + 10 * kUs, 1, steps::Wake{kMain, 0});
    scenario_.Add(answer + 12 * kUs, 1, steps::Switch{0});
    scenario_.Add(now_ = answer + 14 * kUs, 0, steps::Switch{kMain});
  }

  void PlayFrame(int frame) {
    const Time start = now_;
    scenario_.Add(now_, 0, steps::Begin{"Frame"});
    if (options_.ending == Ending::kPollsWorker) {
      scenario_.Add(now_, 0, steps::Wake{kOther, 1});
      scenario_.Run({now_ + kUs, start + kPeriod}, 1, kOther, "Job");
    }
    if (options_.extra_sleep.contains(frame)) Sleep(options_.extra_sleep.at(frame));
    scenario_.Add(now_ += kUs, 0, steps::Begin{"Sim"});
    const Duration extra = options_.extra_work.contains(frame) ? options_.extra_work.at(frame) : 0;
    now_ +=
        std::llround(static_cast<double>(options_.work + Below(options_.jitter) + extra) * options_.factor);
    scenario_.Add(now_, 0, steps::End{});
    now_ += kUs;
    LetTimePass(start + kPeriod);
    scenario_.Add(now_ += kUs, 0, steps::End{});
  }

  void LetTimePass(Time due) {
    using enum Ending;
    switch (options_.ending) {
      case kResetsDeadline:
        deadline_ = std::max(deadline_ + kPeriod, now_);
        return Sleep(deadline_ - now_);
      case kCatchesUp:
        return Sleep((deadline_ += kPeriod) - now_);
      case kTimeLeft:
        return Sleep(due - now_);
      case kWholeMilliseconds:
        return Sleep((due - now_) / kMs * kMs);
      case kSteps:
      case kPollsWorker:
        while (now_ < due) Sleep(kMs);
        return;
      case kSleepsThenSpins:
        Sleep((due - now_ - kMs) / kMs * kMs);
        [[fallthrough]];
      case kSpins:
        now_ = std::max(now_, due);
        return;
      case kCompositor:
        return Ask((now_ + 100 * kUs) / kPeriod * kPeriod + kPeriod);
      case kFreeCompositor:
        return Ask((now_ + 100 * kUs) / kPeriod * kPeriod + kPeriod, false);
      case kSleepingServer:
        return Ask(now_ + options_.sleep);
      case kSetSleep:
        return Sleep(options_.sleep);
      case kSetSteps:
        for (int step = 0; step < options_.sleep / kMs; ++step) Sleep(kMs);
        return;
      case kRandomSleep:
        return Sleep(options_.sleep + Below(600 * kUs));
      case kSetWork:
        now_ += options_.sleep;
    }
  }

  PacedOptions options_;
  std::mt19937 random_{1};
  Scenario scenario_{2};
  Time now_ = kMs;
  Time deadline_ = kMs;
  TracePtr trace_;
};

class Limiters : public ::testing::TestWithParam<Ending> {};
INSTANTIATE_TEST_SUITE_P(Kinds, Limiters,
                         ::testing::Values(Ending::kResetsDeadline, Ending::kCatchesUp, Ending::kTimeLeft,
                                           Ending::kWholeMilliseconds, Ending::kSteps, Ending::kSpins,
                                           Ending::kSleepsThenSpins, Ending::kCompositor));

TEST_P(Limiters, AreCapsWithTheRestOfTheFrameToSpare) {
  const PacedLoop loop({GetParam()});
  const Told told = loop.Explained();
  EXPECT_EQ(told.bound(), Bound::kCap) << told.verdict;
  EXPECT_NEAR(told.streams[0].spare, loop.typical() - 3250 * kUs, 300 * kUs);
  EXPECT_THAT(told.verdict, Not(HasSubstr("too little to tell")));
}

TEST_P(Limiters, TakeUpWhatTheWorkGains) {
  const Prediction prediction = PacedLoop({GetParam()}).WithSimScaled(0.5);
  const Duration truth = PacedLoop({.ending = GetParam(), .factor = 0.5}).typical();
  EXPECT_NEAR(prediction.predicted, prediction.actual, 10 * kUs);
  EXPECT_LE(prediction.low, truth + 50 * kUs);
  EXPECT_GE(prediction.high, truth - 50 * kUs);
  EXPECT_EQ(prediction.is_settled(),
            GetParam() != Ending::kWholeMilliseconds && GetParam() != Ending::kSteps);
}

TEST_P(Limiters, HideNeitherExtraWorkNorAnotherSleep) {
  const Told told =
      PacedLoop({.ending = GetParam(), .extra_work = {{30, 20 * kMs}}, .extra_sleep = {{70, 20 * kMs}}})
          .Explained();
  ASSERT_EQ(told.late_frames.size(), 2);
  EXPECT_EQ(told.first_causes[0].kind, CauseKind::kCpu);
  EXPECT_EQ(told.first_causes[1].kind, CauseKind::kSleep);
  for (const ToldCause& cause : told.first_causes) EXPECT_NEAR(cause.excess, 20 * kMs, kMs) << cause.text;
}

TEST_P(Limiters, HideNoRegression) {
  const PacedOptions before{.ending = GetParam(), .jitter = 200 * kUs, .extra_work = {{30, 9 * kMs}}};
  PacedOptions after = before;
  after.work += 600 * kUs;
  const RunProfile baseline = PacedLoop(before).Profile();
  const Comparison comparison = CompareRuns({baseline}, {PacedLoop(after).Profile()});
  EXPECT_TRUE(comparison.is_regression());
  EXPECT_NEAR(comparison.busy.size(), 600 * kUs, 50 * kUs);
  after.work = before.work;
  after.extra_work = {{50, 10 * kMs}};
  EXPECT_FALSE(CompareRuns({baseline}, {PacedLoop(after).Profile()}).is_regression());
}

TEST(Pauses, ForACompositorThatThePathNeverLeavesHideNoRegression) {
  const PacedLoop before({Ending::kFreeCompositor});
  const Comparison comparison =
      CompareRuns({before.Profile()}, {PacedLoop({Ending::kFreeCompositor, 3100 * kUs}).Profile()});
  EXPECT_TRUE(comparison.is_regression());
  EXPECT_NEAR(comparison.busy.size(), 600 * kUs, 50 * kUs);
  EXPECT_NEAR(before.WithSimScaled(0.5).predicted, PacedLoop::kPeriod, 10 * kUs);
}

TEST(Pauses, ThatMakeUpForNothingAreNoCaps) {
  for (const Ending ending : {Ending::kSetSleep, Ending::kSetSteps, Ending::kRandomSleep, Ending::kSetWork,
                              Ending::kSleepingServer}) {
    SCOPED_TRACE(static_cast<int>(ending));
    const PacedLoop loop({.ending = ending, .jitter = 2 * kMs});
    const Told told = loop.Explained();
    EXPECT_EQ(told.bound(), ending == Ending::kSetWork ? Bound::kCpu : Bound::kWaits) << told.verdict;
    EXPECT_THAT(told.verdict, Not(HasSubstr("too little to tell")));
    const Prediction prediction = loop.WithSimScaled(0.5);
    EXPECT_TRUE(prediction.is_settled());
    EXPECT_GT(prediction.actual - prediction.predicted, 1200 * kUs);
  }
}

TEST(Pauses, ThatPollAWorkerAreNoCap) {
  EXPECT_EQ(PacedLoop({Ending::kPollsWorker}).Explained().bound(), Bound::kWaits);
}

TEST(Pauses, AfterWorkThatNeverVariesAreLeftInDoubt) {
  for (const Ending ending : {Ending::kTimeLeft, Ending::kSetSleep}) {
    const PacedLoop loop({.ending = ending, .jitter = 0});
    const Told told = loop.Explained();
    EXPECT_EQ(told.bound(), ending == Ending::kTimeLeft ? Bound::kCap : Bound::kWaits);
    EXPECT_THAT(told.verdict, HasSubstr("too little to tell"));
    const Prediction prediction = loop.WithSimScaled(0.5);
    EXPECT_NEAR(prediction.low, prediction.actual - 1250 * kUs, 10 * kUs);
    EXPECT_NEAR(prediction.high, prediction.actual, 10 * kUs);
    EXPECT_NEAR(prediction.predicted, PacedLoop({.ending = ending, .jitter = 0, .factor = 0.5}).typical(),
                30 * kUs);
  }
}

TEST(Pauses, AreToldApartByOneSlowFrame) {
  for (const Duration extra : {2 * kMs, 20 * kMs}) {
    for (const Ending ending : {Ending::kTimeLeft, Ending::kWholeMilliseconds, Ending::kSetSleep}) {
      const Told told = PacedLoop({.ending = ending, .jitter = 0, .extra_work = {{30, extra}}}).Explained();
      EXPECT_EQ(told.bound(), ending == Ending::kSetSleep ? Bound::kWaits : Bound::kCap) << told.verdict;
      EXPECT_THAT(told.verdict, Not(HasSubstr("too little to tell")));
    }
  }
}

TEST(Pauses, ThatKeepToFixedDeadlinesAreACapThoughTheWorkNeverVaries) {
  const Told told = PacedLoop({.ending = Ending::kResetsDeadline, .jitter = 0}).Explained();
  EXPECT_EQ(told.bound(), Bound::kCap);
  EXPECT_THAT(told.verdict, Not(HasSubstr("too little to tell")));
}

TEST(Pauses, OfALimiterThatIsOftenOverrunAreNeverSleeps) {
  const PacedLoop loop({.ending = Ending::kResetsDeadline, .work = 6 * kMs, .jitter = 3 * kMs});
  EXPECT_LT(loop.Explained().streams[0].path[static_cast<size_t>(Bound::kWaits)], 20 * kUs);
  for (size_t frame = 50; frame < 70; ++frame)
    EXPECT_NEAR(loop.WithSimScaled(0.5, frame).predicted, PacedLoop::kPeriod, 100 * kUs) << frame;
}

// No zone parts the work from the spin that follows it.
Told ExplainSpinAfterWork(const std::string& spin) {
  sampled::Program program(sampled::Format::kRecording);
  program.Frames(60, [&](int frame) {
    const int early = 1 + frame * 7 % 3;
    program.Run(early, "main;input");
    program.Wait(10 * kUs, "main;c!poll", {}, Source::kTimer);
    program.Run(3, "main;update");
    program.Run(9 - early, spin);
  });
  return Told(*program.Load(), FrameOptions{"Frame"});
}

TEST(Spins, AreToldFromWorkAndFromWaitingByTheirSamples) {
  const Told limited = ExplainSpinAfterWork("main;pace;c!clock_gettime");
  EXPECT_EQ(limited.bound(), Bound::kCap);
  EXPECT_NEAR(limited.streams[0].spare, 7 * kMs, 100 * kUs);
  EXPECT_THAT(limited.verdict, HasSubstr("The limiter spins for 7.0"));
  for (const char* wait : {"main;await_flag", "main;await_flag;c!sched_yield"})
    EXPECT_EQ(ExplainSpinAfterWork(wait).bound(), Bound::kCpu) << wait;
}

}  // namespace
}  // namespace stallscope::testing
