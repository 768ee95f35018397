// Which frames there are, which are late, what is measured of them, and the verdict.
#include <random>

#include "analysis/spans/frame_figures.h"
#include "builders/busy_machine.h"
#include "builders/frame_loop.h"
#include "builders/game.h"
#include "support/told.h"
#include "support/traces.h"

namespace stallscope::testing {
namespace {

using namespace builders;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

constexpr int32_t kMainTid = 104;

// One thread that runs zones of these lengths back to back.
Scenario Zones(const std::vector<Duration>& lengths, const std::string& name = "frame") {
  Scenario scenario(1);
  scenario.threads[kMainTid] = {100, "Main", "game"};
  scenario.Add(0, 0, steps::Switch{kMainTid});
  Time now = kMs;
  for (const Duration length : lengths) scenario.Zone({std::exchange(now, now + length), now}, 0, name);
  scenario.Add(now + kMs, 0, steps::Switch{0});
  return scenario;
}

std::vector<size_t> LateOf(const Scenario& scenario, const FrameOptions& options = {.zone = "frame"}) {
  const Result<Frames> frames = FindFrames(*Import(scenario.Write(System::kLinux)), options);
  std::vector<size_t> late;
  for (size_t number = 0; number < frames->all.size(); ++number) {
    if (frames->all[number].is_late()) late.push_back(number);
  }
  return late;
}

TEST(Lateness, IsRelativeAtAnyRate) {
  for (const Duration period : {2 * kMs, 33 * kMs}) {
    std::vector<Duration> lengths(40, period);
    lengths[10] = period * 13 / 10;
    lengths[20] = period * 11 / 10;
    EXPECT_THAT(LateOf(Zones(lengths)), ElementsAre(10));
  }
}

TEST(Lateness, FollowsASpeedUp) {
  std::vector<Duration> lengths(300, 16 * kMs);
  std::fill(lengths.begin() + 150, lengths.end(), 8 * kMs);
  lengths[240] = 16 * kMs;
  EXPECT_THAT(LateOf(Zones(lengths)), ElementsAre(240));
}

TEST(Lateness, IsNotNoise) {
  std::mt19937 random(1);
  std::vector<Duration> lengths(3000);
  for (Duration& length : lengths)
    length = 7 * kMs + static_cast<Duration>(random() % 3000 + random() % 3000) * kUs;
  lengths[1500] = 25 * kMs;
  EXPECT_THAT(LateOf(Zones(lengths)), ElementsAre(1500));
}

TEST(Lateness, FindsEachOfManyMissesButNotAPulldown) {
  std::vector<Duration> misses(60, 16 * kMs);
  for (size_t i = 1; i < misses.size(); i += 3) misses[i] = 32 * kMs;
  EXPECT_EQ(LateOf(Zones(misses)).size(), 20);
  std::vector<Duration> pulldown(61, 32 * kMs);
  for (size_t i = 1; i < pulldown.size(); i += 2) pulldown[i] = 48 * kMs;
  EXPECT_THAT(LateOf(Zones(pulldown)), IsEmpty());
}

TEST(Lateness, AgainstABudgetIgnoresTheNeighbours) {
  const Scenario scenario = Zones({10 * kMs, 10 * kMs, 11 * kMs, 30 * kMs, 10 * kMs});
  EXPECT_THAT(LateOf(scenario, {"frame", 10 * kMs}), ElementsAre(2, 3));
  EXPECT_THAT(LateOf(scenario, {"frame", 30 * kMs}), IsEmpty());
}

TEST(Lateness, IsNotJudgedOverALoss) {
  std::vector<Duration> lengths(20, 10 * kMs);
  lengths[5] = lengths[15] = 30 * kMs;
  Scenario scenario = Zones(lengths);
  scenario.Add(60 * kMs, 0, steps::Lose{9});
  EXPECT_THAT(LateOf(scenario), ElementsAre(15));
}

TEST(Frames, AreGuessedFromAZoneThatRepeatsOrElseAreNone) {
  const Result<Frames> guessed =
      FindFrames(*Import(Zones(std::vector(12, kMs), "Tick").Write(System::kLinux)), {});
  EXPECT_TRUE(guessed->guessed);
  EXPECT_EQ(guessed->all.size(), 12);
  const TracePtr once = Import(Zones({kMs}, "Load").Write(System::kLinux));
  EXPECT_THAT(Told(*once).verdict, HasSubstr("choose it as the frames"));
  EXPECT_THAT(FindFrames(*once, {.zone = "Tick"}).error().message, HasSubstr("Load"));
}

TEST(Frames, OfEachDisplayHaveTheirOwnRhythm) {
  TraceDatWriter writer({.cpus = 2});
  for (const auto& [display, period] : {std::pair(0U, 7 * kMs), {1U, 20 * kMs}}) {
    for (int64_t flip = 1; flip <= 30; ++flip) {
      if (display == 1 || flip != 12)
        writer.Add({flip * period, display}, "drm_vblank_event_delivered", {1, display, flip});
    }
  }
  const TracePtr trace = Import(writer.Finish());
  const Told explanation = Told(*trace);
  ASSERT_EQ(explanation.late_frames.size(), 1);
  EXPECT_EQ(explanation.frames.all[explanation.late_frames[0].frame].range, (TimeRange{77 * kMs, 91 * kMs}));
  EXPECT_EQ(explanation.first_causes[0].kind, CauseKind::kUnknown);
  EXPECT_THAT(explanation.first_causes[0].advice, HasSubstr("sched_switch"));
}

class OnBothSystems : public ::testing::TestWithParam<System> {
 protected:
  Told ExplainGame(GameOptions options, const FrameOptions& frames = {.zone = "frame"}) {
    options.plant_every = 0;
    options.frames = 40;
    trace = Import(SimulateGame(options).scenario.Write(GetParam()));
    return Told(*trace, *FindFrames(*trace, frames));
  }

  TracePtr trace;
};
INSTANTIATE_TEST_SUITE_P(Frames, OnBothSystems, ::testing::Values(System::kLinux, System::kWindows),
                         [](const auto& test) { return test.param == System::kLinux ? "Linux" : "Windows"; });

TEST_P(OnBothSystems, APathLeadsFromTheScreenThroughTheGpuToTheWork) {
  FrameLoop loop;
  loop.extra_gpu[20] = 15 * kMs;
  trace = Import(loop.Play().Write(GetParam()));
  const Frames frames = *FindFrames(*trace, {});
  const auto late = std::ranges::find_if(frames.all, &Frame::is_late);
  ASSERT_NE(late, frames.all.end());
  EXPECT_EQ(late->range, (TimeRange{loop.shown[19], loop.shown[20]}));
  std::map<PathState, Duration> times;
  for (const PathSegment& segment :
       FindCriticalPath(*trace, TargetOf(frames, late - frames.all.begin())).segments)
    times[segment.state] += segment.range.length();
  EXPECT_EQ(times[PathState::kUnknown], 0);
  EXPECT_NEAR(times[PathState::kGpu], FrameLoop::kGpuTime + 15 * kMs, 200 * kUs);
  EXPECT_NEAR(times[PathState::kRunning], FrameLoop::kCpuTime, 500 * kUs);
  EXPECT_NEAR(times[PathState::kVsync], loop.shown[20] - loop.jobs[20].end, 500 * kUs);
}

// A driver that meters its flips gives the same picture: uneven requests, and an even screen.
TEST_P(OnBothSystems, LatenessIsJudgedAtTheDisplay) {
  FrameLoop loop;
  loop.extra_cpu[20] = 8 * kMs;
  trace = Import(loop.Play().Write(GetParam()));
  const Frames frames = *FindFrames(*trace, {});
  const std::vector<FrameFigures> all = MeasureFrames(*trace, frames);
  EXPECT_EQ(std::ranges::find(all, loop.shown[20], &FrameFigures::shown)->between_requests,
            FrameLoop::kPeriod + 8 * kMs);
  EXPECT_EQ(std::ranges::count_if(frames.all, &Frame::is_late), 0);
}

TEST_P(OnBothSystems, InputLatencyIsSplitIntoStagesThatAddUp) {
  FrameLoop loop;
  trace = Import(loop.Play().Write(GetParam()));
  Trace& with_input = const_cast<Trace&>(*trace);
  const Time key = loop.updates[9].start;  // Too late for the picture that is being made.
  with_input.input = {{key, with_input.strings.Intern("key down")},
                      {key + kMs, with_input.strings.Intern("button down")}};
  const std::vector<FrameFigures> all = MeasureFrames(*trace, *FindFrames(*trace, {}));
  EXPECT_EQ(std::ranges::count(all, kNoTime, &FrameFigures::input), std::ssize(all) - 1);
  const FrameFigures& figures = *std::ranges::find(all, loop.shown[10], &FrameFigures::shown);
  ASSERT_EQ(figures.input, key);
  EXPECT_EQ(figures.click, key + kMs);
  const auto [wait, cpu, gpu, display] = *figures.InputStages();
  EXPECT_EQ(wait + cpu + gpu + display, loop.shown[10] - key);
  EXPECT_NEAR(display, loop.shown[10] - loop.jobs[10].end, 500 * kUs);
  EXPECT_EQ(figures.between_shown, FrameLoop::kPeriod);
  EXPECT_NEAR(figures.gpu_busy, FrameLoop::kGpuTime, 200 * kUs);
  EXPECT_NEAR(figures.thread_time, FrameLoop::kCpuTime, 500 * kUs);
}

TEST_P(OnBothSystems, TheVerdictNamesWhatLimitsTheFrames) {
  for (const Shape shape : {Shape::kSerial, Shape::kPipelined, Shape::kInFlight}) {
    SCOPED_TRACE(NameOf(shape));
    const auto verdict = [&](Pacing pacing, double simulate, double gfx) {
      return ExplainGame({.shape = shape,
                          .pacing = pacing,
                          .zone_factors = {{"simulate", simulate}},
                          .queue_factors = {{"gfx", gfx}}})
          .verdict;
    };
    EXPECT_THAT(verdict(Pacing::kVsync, 1, 1), HasSubstr("bound by a cap"));
    EXPECT_THAT(verdict(Pacing::kLimiter, 1, 1), HasSubstr("bound by a cap"));
    for (const Pacing pacing : {Pacing::kFree, Pacing::kVsync}) {
      EXPECT_THAT(verdict(pacing, 10, 1), HasSubstr("bound by the CPU"));
      EXPECT_THAT(verdict(pacing, 1, 8), HasSubstr("bound by the GPU"));
    }
  }
}

TEST_P(OnBothSystems, TheVerdictSaysHowMuchThereIsToSpare) {
  trace = Import(FrameLoop().Play().Write(GetParam()));
  const Told explanation = Told(*trace);
  const auto [cpu, gpu, cap, waits, unknown] = explanation.streams.front().path;
  EXPECT_NEAR(cpu, FrameLoop::kCpuTime, 500 * kUs);
  EXPECT_NEAR(gpu, FrameLoop::kGpuTime, 200 * kUs);
  EXPECT_NEAR(cpu + gpu + cap, FrameLoop::kPeriod, kUs);
  EXPECT_THAT(explanation.findings, IsEmpty());
}

TEST_P(OnBothSystems, WithEveryFrameOverTheBudgetTheLongestWorkIsNamed) {
  const Told explanation =
      ExplainGame({.pacing = Pacing::kFree, .zone_factors = {{"simulate", 10}}}, {"frame", 5 * kMs});
  ASSERT_EQ(explanation.findings.size(), 1);
  EXPECT_EQ(explanation.findings[0].late.size(), 40);
  EXPECT_THAT(explanation.texts[0].account, HasSubstr("in simulate"));
  for (const LateFrame& late : explanation.late_frames) EXPECT_LE(late.causes.front().excess, late.excess);
}

// Each of five threads holds the lock for 3 ms and then hands it on, the last of them to Main.
TEST_P(OnBothSystems, TheDisplayIsNotBlamedWhileARendererWorksForTheThreadThatAwaitsTheFlip) {
  trace = Import(MakeBusyMachine(4).Write(GetParam()));
  const Told explanation = Told(*trace);
  EXPECT_EQ(std::to_string(explanation.late_frames.size()),
            Query(*trace, "SELECT count(*) FROM zones WHERE name = 'physics' AND dur > 10e6"));
  ASSERT_FALSE(explanation.late_frames.empty());
  for (const ToldCause& cause : explanation.first_causes) EXPECT_EQ(cause.subject, "physics");
}

// Both frames have 20 ms more work and wait 40 ms for their core: one in ten turns, and one at once.
TEST_P(OnBothSystems, LongerWorkComesBeforeTheTurnsThatItWaitsFor) {
  std::vector<Duration> lengths(20, 5 * kMs);
  lengths[5] = lengths[10] = 65 * kMs;
  Scenario scenario = Zones(lengths);
  scenario.threads[204] = {200, "Compiler", "compiler"};
  const auto share = [&](Time from, Duration length) {
    scenario.Add(from, 0, steps::Switch{204, Leave::kPreempted});
    scenario.Add(from + length, 0, steps::Switch{kMainTid, Leave::kPreempted});
  };
  for (int turn = 0; turn < 10; ++turn) share((28 + 6 * turn) * kMs, 4 * kMs);
  share(120 * kMs, 40 * kMs);
  trace = Import(scenario.Write(GetParam()));
  const Told explanation = Told(*trace, *FindFrames(*trace, {.zone = "frame"}));
  ASSERT_EQ(explanation.late_frames.size(), 2);
  EXPECT_EQ(explanation.first_causes[0].kind, CauseKind::kCpu);
  EXPECT_EQ(explanation.first_causes[0].excess, 20 * kMs + 40 * kMs * 20 / 25);
  EXPECT_EQ(explanation.first_causes[1].kind, CauseKind::kContention);
}

TEST_P(OnBothSystems, AConvoyIsOneLine) {
  std::vector<Duration> lengths(12, 5 * kMs);
  lengths[6] = 20 * kMs;
  Scenario scenario = Zones(lengths);
  scenario.cpus = 2;
  Time now = 32 * kMs;
  scenario.Add(now, 0, steps::Wake{108, 1});
  scenario.Add(now, 0, steps::Switch{0});
  for (int32_t tid = 108; tid <= 124; tid += 4, now += 3 * kMs) {
    scenario.threads[tid] = {100, "Worker " + std::to_string(tid), "game"};
    scenario.Add(now, 1, steps::Switch{tid});
    scenario.Zone({now, now + 3 * kMs}, 1, "Allocate");
    scenario.Add(now + 3 * kMs, 1, tid < 124 ? steps::Wake{tid + 4, 1} : steps::Wake{kMainTid, 0});
  }
  scenario.Add(now, 1, steps::Switch{0});
  scenario.Add(now, 0, steps::Switch{kMainTid});
  trace = Import(scenario.Write(GetParam()));
  const Told explanation = Told(*trace, *FindFrames(*trace, {.zone = "frame"}));
  ASSERT_EQ(explanation.late_frames.size(), 1);
  ASSERT_EQ(explanation.late_frames[0].causes.size(), 1);
  EXPECT_EQ(explanation.first_causes[0].excess, 15 * kMs);
  EXPECT_THAT(explanation.texts[0].account, HasSubstr("and 4 other threads ran for 15.00 ms in Allocate"));
}

TEST(Causes, NameTheFunctionsThatTheSamplesFellIn) {
  std::vector<Duration> lengths(12, 5 * kMs);
  lengths[6] = 20 * kMs;
  const TracePtr trace = Import(Zones(lengths).Write(System::kLinux));
  Trace& sampled = const_cast<Trace&>(*trace);
  const ThreadId main = *trace->FindThread(kMainTid, 0);
  const SymbolTableId symbols = sampled.symbol_tables.Add(
      {{0, 0x100, sampled.strings.Intern("Draw")}, {0x100, 0x100, sampled.strings.Intern("Compile")}});
  sampled.images.push_back({.process = trace->threads[main].process,
                            .base = 0x1000,
                            .size = 0x200,
                            .path = sampled.strings.Intern("game"),
                            .symbols = symbols});
  for (Time ts = kMs / 2; ts < 76 * kMs; ts += kMs)
    sampled.samples.push_back(
        {ts, static_cast<uint64_t>(ts > 33 * kMs && ts < 48 * kMs ? 0x1110 + ts / kMs : 0x1010), main});
  EXPECT_THAT(Told(*trace, *FindFrames(*trace, {.zone = "frame"})).texts.at(0).account,
              HasSubstr("ran 15.00 ms in `Compile`"));
}

}  // namespace
}  // namespace stallscope::testing
