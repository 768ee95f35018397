// `explain` on simulated games, whose late frames have known causes. With STALLSCOPE_KEEP_GAMES set to a
// folder, each game is also written there in both formats.
#include <fmt/core.h>

#include <fstream>

#include "builders/game.h"
#include "support/told.h"
#include "support/traces.h"

namespace stallscope::testing {
namespace {

using namespace builders;

enum class FramesFrom : uint8_t { kZone, kScreen };

struct Case {
  Shape shape;
  uint32_t seed;
  FramesFrom from;
  Pacing pacing = Pacing::kVsync;

  std::string GameName() const {
    constexpr const char* kPacings[] = {"", "_free", "_limited"};
    return fmt::format("{}{}_{}", NameOf(shape), kPacings[static_cast<size_t>(pacing)], seed);
  }
  std::string Name() const { return GameName() + (from == FramesFrom::kZone ? "_zone" : "_screen"); }
  GameOptions Options() const {
    constexpr uint32_t kRates[] = {60, 144, 30, 500, 240};
    return {.shape = shape,
            .seed = seed,
            .hertz = kRates[(seed - 1) % 5],
            .pacing = pacing,
            .inner_zones = seed % 3 != 0};
  }
  std::vector<System> Systems() const {
    if (shape == Shape::kKernelThread) return {System::kLinux};
    return {System::kLinux, System::kWindows};
  }
  friend void PrintTo(const Case& c, std::ostream* out) { *out << c.Name(); }
};

std::vector<Case> AllCases() {
  std::vector<Case> cases;
  for (uint32_t seed = 1; seed <= 6; ++seed) {
    for (uint8_t shape = 0; shape <= static_cast<uint8_t>(Shape::kLostEvents); ++shape) {
      for (const FramesFrom from : {FramesFrom::kZone, FramesFrom::kScreen})
        cases.push_back({static_cast<Shape>(shape), seed, from});
    }
    for (const Shape shape : {Shape::kSerial, Shape::kPipelined, Shape::kPool, Shape::kInFlight}) {
      for (const Pacing pacing : {Pacing::kFree, Pacing::kLimiter})
        cases.push_back({shape, seed, FramesFrom::kZone, pacing});
    }
  }
  return cases;
}

TimeRange RangeOf(const Game& game, size_t frame, FramesFrom from) {
  if (from == FramesFrom::kZone) return game.frames[frame].zone;
  return {game.frames[std::max<size_t>(frame, 1) - 1].shown, game.frames[frame].shown};
}

// With frames in flight it may come a few after the one that was struck.
TimeRange LongFrameOf(const Game& game, const Plant& plant, FramesFrom from) {
  TimeRange longest = RangeOf(game, plant.frame, from);
  for (size_t frame = plant.frame + 1; frame <= plant.frame + 4; ++frame) {
    if (RangeOf(game, frame, from).length() > longest.length()) longest = RangeOf(game, frame, from);
  }
  return longest;
}

Duration MedianFrameOf(const Game& game, FramesFrom from) {
  std::vector<Duration> lengths(game.frames.size());
  for (size_t frame = 0; frame < lengths.size(); ++frame)
    lengths[frame] = RangeOf(game, frame, from).length();
  std::ranges::sort(lengths);
  return lengths[lengths.size() / 2];
}

struct Answer {
  TimeRange range;
  std::string_view kind;
  int32_t tid;
  std::string text;
};

// The late frames of the main stream, by their ends.
std::map<Time, Answer> Ask(const Game& game, const Case& c, System system, const std::string& file_name) {
  const std::string file = game.scenario.Write(system);
  if (const char* folder = std::getenv("STALLSCOPE_KEEP_GAMES")) {
    std::ofstream(std::filesystem::path(folder) / (file_name + (system == System::kLinux ? ".dat" : ".etl")),
                  std::ios::binary)
        << file;
  }
  const TracePtr trace = Import(file);
  EXPECT_EQ(ProblemsOf(*trace).empty(), game.losses.empty()) << ProblemsOf(*trace);
  const Result<Frames> frames =
      FindFrames(*trace, c.from == FramesFrom::kZone ? FrameOptions{"frame"} : FrameOptions{});
  const Told explanation = Told(*trace, *frames);
  EXPECT_GT(explanation.streams.at(0).judged, game.frames.size() * 3 / 4);
  std::map<Time, Answer> answers;
  for (const LateFrame& late : explanation.late_frames) {
    const Frame& frame = explanation.frames.all[late.frame];
    const ToldCause cause(*trace, late.causes.front());
    const int32_t tid = trace->TidOf(cause.thread);
    EXPECT_THAT(game.decoys, ::testing::Not(::testing::Contains(tid))) << cause.text;
    if (frame.stream == 0)
      answers[frame.range.end] = {frame.range, NameOf(cause.kind), tid,
                                  fmt::format("frame {}: {}", late.frame, cause.text)};
  }
  return answers;
}

void CheckPlants(const Game& game, const std::map<Time, Answer>& answers, FramesFrom from) {
  const Duration median = MedianFrameOf(game, from);
  for (const Plant& plant : game.plants) {
    if (plant.is_second) continue;
    const TimeRange range = LongFrameOf(game, plant, from);
    const std::string planted = fmt::format("{} of {} us in {} by {} struck frame {}", NameOf(plant.kind),
                                            plant.length / kUs, plant.place, plant.culprit, plant.frame);
    ASSERT_GT(range.length(), median * 3 / 2) << "the simulation is at fault: " << planted;
    const auto answer = answers.find(range.end);
    if (answer == answers.end()) {
      ADD_FAILURE() << planted << "; not late";
    } else if (answer->second.kind != NameOf(plant.kind) ||
               (plant.culprit != 0 && answer->second.tid != plant.culprit)) {
      ADD_FAILURE() << planted << "; got " << answer->second.kind << " by " << answer->second.tid << ", "
                    << answer->second.text;
    }
  }
  for (const auto& [end, answer] : answers) {
    EXPECT_GT(answer.range.length(), median * 6 / 5) << answer.text;
    for (const TimeRange loss : game.losses)
      EXPECT_TRUE(end <= loss.start || answer.range.start >= loss.end)
          << "judged across a loss: " << answer.text;
  }
}

class Games : public ::testing::TestWithParam<Case> {};

TEST_P(Games, EachPlantIsTheFirstCauseOfItsFrameInBothFormats) {
  const Case& c = GetParam();
  const Game game = SimulateGame(c.Options());
  ASSERT_GE(game.plants.size(), 10);
  std::vector<std::vector<std::string>> summaries;
  for (const System system : c.Systems()) {
    SCOPED_TRACE(system == System::kLinux ? "Linux" : "Windows");
    const std::map<Time, Answer> answers = Ask(game, c, system, c.GameName());
    CheckPlants(game, answers, c.from);
    std::vector<std::string>& summary = summaries.emplace_back();
    for (const auto& [end, answer] : answers)
      summary.push_back(fmt::format("{} {} {}", end / kUs, answer.kind, answer.tid));
  }
  EXPECT_THAT(summaries.front(), ::testing::ContainerEq(summaries.back()));
}

TEST_P(Games, ACleanRunHasNoLateFrame) {
  const Case& c = GetParam();
  GameOptions options = c.Options();
  options.plant_every = 0;
  const Game game = SimulateGame(options);
  for (const System system : c.Systems()) {
    for (const auto& [end, answer] : Ask(game, c, system, "clean_" + c.GameName()))
      ADD_FAILURE() << (system == System::kLinux ? "Linux: " : "Windows: ") << answer.text;
  }
}

INSTANTIATE_TEST_SUITE_P(Simulated, Games, ::testing::ValuesIn(AllCases()),
                         [](const auto& instance) { return instance.param.Name(); });

TEST(Simulator, BothFormatsHoldTheSameRun) {
  const Scenario scenario = SimulateGame({.shape = Shape::kInFlight}).scenario;
  const TracePtr etl = Import(scenario.Write(System::kWindows));
  const TracePtr dat = Import(scenario.Write(System::kLinux));
  constexpr const char* kDependencies =
      "SELECT a.submit_ts, b.submit_ts FROM gpu_dependencies AS d JOIN gpu_jobs AS a USING (job_id) "
      "JOIN gpu_jobs AS b ON b.job_id = d.awaited_job_id ORDER BY 1, 2";
  for (const char* sql :
       {"SELECT ts, cpu, tid FROM sched ORDER BY 1, 2", "SELECT ts, dur, tid, name FROM zones ORDER BY 1, 3",
        "SELECT tid, submit_ts, queue_ts, start_ts, end_ts FROM gpu_jobs ORDER BY 2, 1",
        "SELECT ts FROM flips", kDependencies, "SELECT ts, dur, tid FROM disk_io ORDER BY 1"}) {
    EXPECT_NE(Query(*etl, sql), "");
    EXPECT_TRUE(Query(*etl, sql) == Query(*dat, sql)) << sql;
  }
}

TEST(Simulator, TenThousandFramesKeepTheirRhythm) {
  const Game game = SimulateGame({.frames = 10'000, .plant_every = 0});
  EXPECT_EQ(game.frames.back().shown - game.frames.front().shown, 9'999 * game.period);
  for (const System system : {System::kLinux, System::kWindows})
    EXPECT_EQ(Import(game.scenario.Write(system))->gpu.flips.size(), 10'000);
}

TEST(Simulator, AKnobChangesOnlyWhatItNames) {
  const auto length = [](GameOptions options) {
    options.pacing = Pacing::kFree;
    options.plant_every = 0;
    options.decoys = false;
    options.jitter = 0;
    options.hertz = 100;
    return static_cast<double>(SimulateGame(options).frames[50].zone.length()) / kMs;
  };
  EXPECT_NEAR(length({}), 6, 0.1);
  EXPECT_NEAR(length({.zone_factors = {{"physics", 0.5}}}), length({}) - 0.4, 0.01);
  EXPECT_NEAR(length({.queue_factors = {{"gfx", 2}}}), length({}) + 2.2, 0.01);
  EXPECT_NEAR(length({.zone_extras = {{"cull", kMs}}}), length({}) + 1, 0.01);
  EXPECT_NEAR(length({.shape = Shape::kOffPath, .zone_extras = {{"stream", kMs}}}), length({}), 0.01);
}

}  // namespace
}  // namespace stallscope::testing
