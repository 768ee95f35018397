// Loads and explains with one thread and with several. Under the thread sanitizer this also finds races.
#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <random>
#include <sstream>

#include "analysis/causes/frame_paths.h"
#include "base/parallel.h"
#include "builders/ftrace_text.h"
#include "builders/game.h"
#include "builders/perf_writer.h"
#include "export/export.h"
#include "report/explanation_json.h"
#include "support/told.h"
#include "support/traces.h"

namespace stallscope::testing {
namespace {

using namespace builders;

const Game& PoolGame() {
  static const Game game = SimulateGame({.shape = Shape::kPool, .frames = 200});
  return game;
}

std::string ExportedBy(void (*write)(const exporting::Request&, std::ostream&)) {
  std::ostringstream out;
  write({Import(PoolGame().scenario.ToTraceDat({}))}, out);
  return out.str();
}

const std::pair<const char*, std::string (*)()> kContainers[] = {
    {"etl", [] { return PoolGame().scenario.ToEtl({}); }},
    {"compressed_etl", [] { return PoolGame().scenario.ToEtl({.compression = EtlOptions::kXpress}, true); }},
    {"tracedat", [] { return PoolGame().scenario.ToTraceDat({}); }},
    {"compressed_tracedat",
     [] { return PoolGame().scenario.ToTraceDat({.version = 7, .compression = "zstd"}); }},
    {"text", [] { return ToFtraceText(PoolGame().scenario); }},
    {"perf", [] { return ToPerfData(PoolGame().scenario); }},
    {"perfetto", [] { return ExportedBy(exporting::WritePerfetto); }},
    {"json", [] { return ExportedBy(exporting::WriteChromeJson); }},
};

std::vector<std::string> AnswersWith(size_t workers, const std::string& content) {
  SetWorkerCount(workers);
  const TracePtr trace = Import(content);
  std::vector<std::string> answers{ProblemsOf(*trace)};
  for (const char* table : {"threads", "sched", "wakeups", "interrupts", "zones", "gpu_jobs", "flips"})
    answers.push_back(Query(*trace, fmt::format("SELECT * FROM {}", table)));
  if (const Result<Frames> frames = FindFrames(*trace, {})) answers.push_back(Told(*trace, *frames).verdict);
  EXPECT_GT(trace->info.events, 9000);
  return answers;
}

class Workers : public ::testing::TestWithParam<size_t> {};

TEST_P(Workers, DoNotChangeTheResult) {
  const std::string content = kContainers[GetParam()].second();
  const std::vector<std::string> alone = AnswersWith(1, content);
  const std::vector<std::string> together = AnswersWith(5, content);
  ASSERT_EQ(alone.size(), together.size());
  for (size_t answer = 0; answer < alone.size(); ++answer)
    EXPECT_TRUE(alone[answer] == together[answer]) << answer;
}

INSTANTIATE_TEST_SUITE_P(, Workers, ::testing::Range<size_t>(0, std::size(kContainers)),
                         [](const auto& each) { return kContainers[each.param].first; });

// The whole explanation, and what each frame's path was spent on.
std::vector<std::string> ExplanationWith(size_t workers, const Trace& trace) {
  SetWorkerCount(workers);
  const Explanation explanation = Explain(trace, *FindFrames(trace, {}));
  const Frames& frames = explanation.frames;
  std::vector<std::string> answers{ToJson(trace, explanation).dump()};
  for (const LateFrame& late : explanation.late_frames) answers.push_back(ToJson(trace, frames, late).dump());
  const FrameStream& stream = frames.streams.at(0);
  for (const FramePath& path :
       WalkFrames(trace, frames, stream, ActivitiesOf(trace, frames, stream)).frames) {
    std::string& answer = answers.emplace_back(std::to_string(path.target.range.start));
    for (const Spending& spent : path.spending)
      answer += fmt::format(" {}:{},{},{}", spent.activity.name, spent.own, spent.net, spent.before);
  }
  return answers;
}

TEST(Explaining, GivesTheSameForManyFramesOnAnyNumberOfWorkers) {
  const TracePtr trace = Import(SimulateGame({.shape = Shape::kPool, .frames = 600}).scenario.ToTraceDat({}));
  const std::vector<std::string> alone = ExplanationWith(1, *trace);
  EXPECT_GT(alone.size(), 630);
  EXPECT_EQ(ExplanationWith(5, *trace), alone);
}

// A thread nearly always wakes the next on its own CPU, so some paths meet late and others never.
TEST(Explaining, GivesTheSameForLongPathsThatSeldomMeetOnAnyNumberOfWorkers) {
  constexpr uint32_t kCpus = 4;
  constexpr int32_t kMain = 1000;
  Scenario scenario(kCpus);
  std::vector<int32_t> threads;  // The first few are running.
  for (uint32_t index = 0; index < 4 * kCpus; ++index) {
    threads.push_back(kMain + static_cast<int32_t>(index));
    scenario.threads[threads.back()] = {kMain, "Worker", "game"};
    if (index < kCpus) scenario.Add(0, index, steps::Switch{threads.back()});
  }
  std::mt19937 random(1);
  Time frame_start = 0;
  for (uint32_t turn = 1; turn < 16'000; ++turn) {
    const Time now = 10 * kMicrosecond * turn;
    const uint32_t cpu = turn % kCpus;
    if (threads[cpu] == kMain && now - frame_start > 6 * kMillisecond) {
      if (std::exchange(frame_start, now) != 0) scenario.Add(now, cpu, steps::End{});
      scenario.Add(now, cpu, steps::Begin{"frame"});
    }
    std::swap(threads[cpu], threads[kCpus + random() % (threads.size() - kCpus)]);
    scenario.Add(now + kMicrosecond, turn % 401 == 0 ? (cpu + 1) % kCpus : cpu,
                 steps::Wake{threads[cpu], cpu});
    scenario.Add(now + 2 * kMicrosecond, cpu, steps::Switch{threads[cpu]});
  }
  const TracePtr trace = Import(scenario.ToTraceDat({}));
  const std::vector<std::string> alone = ExplanationWith(1, *trace);
  EXPECT_GT(alone.size(), 20);
  EXPECT_EQ(ExplanationWith(3, *trace), alone);
}

// Each CPU's threads only wake one another, and frames end on the CPUs by turns.
TEST(Explaining, FindsALongRunAmongPathsThatNeverMeet) {
  constexpr int32_t kMain = 1000;
  constexpr int kFrames = 14;
  Scenario scenario(2);
  for (int32_t tid = kMain; tid <= kMain + 4; ++tid) scenario.threads[tid] = {kMain, "Worker", "game"};
  Time now = 0;
  const auto hand_over = [&](uint32_t cpu, int32_t tid) {
    scenario.Add(now += kMicrosecond, cpu, steps::Wake{tid, cpu});
    scenario.Add(now += kMicrosecond, cpu, steps::Switch{tid});
  };
  for (int frame = 0; frame <= kFrames; ++frame) {
    for (int turn = 0; turn < 4000; ++turn) {
      hand_over(turn % 2, kMain + 1 + turn % 4);
      if (frame == 11 && turn == 2001) now += 20 * kMillisecond;
    }
    hand_over(frame % 2, kMain);
    if (frame > 0) scenario.Add(now += kMicrosecond, frame % 2, steps::End{});
    if (frame < kFrames) scenario.Add(now, frame % 2, steps::Begin{"frame"});
    hand_over(frame % 2, kMain + 3 + frame % 2);
  }
  const TracePtr trace = Import(scenario.ToTraceDat({}));
  EXPECT_EQ(ExplanationWith(3, *trace), ExplanationWith(1, *trace));
  const Explanation explanation = Explain(*trace, *FindFrames(*trace, {.zone = "frame"}));
  ASSERT_EQ(explanation.late_frames.size(), 1);
  const LateFrame& late = explanation.late_frames.front();
  EXPECT_EQ(late.frame, 10);
  EXPECT_EQ(late.causes.front().kind, CauseKind::kCpu);
  EXPECT_EQ(trace->TidOf(late.causes.front().thread), kMain + 2);
  EXPECT_NEAR(late.causes.front().excess, 20 * kMillisecond, kMillisecond);
  EXPECT_TRUE(FindFrameTarget(*trace, explanation.frames, 10) == late.target);
}

}  // namespace
}  // namespace stallscope::testing
