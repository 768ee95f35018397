// explain, frames, what-if and diff, through the real program. The names here are promises to users' scripts.
#include <nlohmann/json.hpp>

#include "builders/frame_loop.h"
#include "demo.h"
#include "support/traces.h"

namespace stallscope::testing {
namespace {

using builders::FrameLoop;
using builders::System;
using nlohmann::json;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr Duration kSlowUpdate = 15 * kMs + 20 * kUs;  // The zone also holds the job's submission.

class FrameCommands : public ::testing::Test {
 protected:
  FrameCommands() {
    loop.extra_cpu[20] = 12 * kMs;
    trace = scratch.Write("game.dat", loop.Play().Write(System::kLinux));
  }

  static ProgramRun Run(std::vector<std::string> words) {
    words.insert(words.begin(), BuiltPath("stallscope"));
    return RunProgram(words);
  }
  static json RunJson(std::vector<std::string> words, int status = 0) {
    words.emplace_back("--json");
    const ProgramRun run = Run(words);
    EXPECT_EQ(run.status, status) << run.err;
    return json::parse(run.out);
  }

  ScratchFolder scratch;
  FrameLoop loop;
  std::string trace;
};

TEST_F(FrameCommands, ExplainFollowsTheDemosFlipThroughTheCompositorToTheStall) {
  for (const System system : {System::kLinux, System::kWindows}) {
    const json late =
        RunJson({"explain", scratch.Write("demo", demo::MakeDemo().Write(system))})["late_frames"];
    ASSERT_EQ(late.size(), 1);
    EXPECT_EQ(late[0]["causes"][0]["kind"], "contention");
    EXPECT_EQ(late[0]["causes"][0]["thread"], "WorkerH1");
  }
}

TEST_F(FrameCommands, ExplainHasThePromisedKeys) {
  const json report = RunJson({"explain", trace});
  EXPECT_THAT(report["verdict"].get<std::string>(), HasSubstr("bound by a cap"));
  ASSERT_EQ(report["late_frames"].size(), 1);
  const json& late = report["late_frames"][0];
  EXPECT_EQ(late["frame"], 19);  // The first flip only starts a frame.
  EXPECT_EQ(late["start_ns"], loop.shown[19]);
  EXPECT_EQ(late["end_ns"], loop.shown[20]);
  EXPECT_EQ(late["excess_ns"], FrameLoop::kPeriod);
  const json expected{{"kind", "cpu"}, {"pid", 100}, {"tid", FrameLoop::kTid}, {"thread", "Main"}};
  EXPECT_NEAR(late["causes"][0]["ns"].get<double>(), 12 * kMs, 50 * kUs);
  for (const auto& [key, value] : expected.items()) EXPECT_EQ(late["causes"][0][key], value) << key;
  EXPECT_THAT(late["causes"][0]["text"].get<std::string>(), HasSubstr("in Update"));
  EXPECT_EQ(report["findings"][0]["frames"], json{19});

  const json path = RunJson({"critical-path", trace, "--frame", "19"});
  EXPECT_EQ(path["start_ns"], late["path_start_ns"]);
  EXPECT_EQ(path["frame_start_ns"], late["start_ns"]);
  EXPECT_EQ(path["segments"].back()["end_ns"], late["end_ns"]);
  EXPECT_EQ(path["segments"].back()["state"], "vsync");
}

// With two frames in flight, what made a flip late happened before the flip ahead of it.
TEST_F(FrameCommands, CriticalPathOfAFrameIsTheOneThatExplainJudged) {
  const std::string file = SourcePath("tests/lab/inflight-1.dat");
  const json report = RunJson({"explain", file});
  int earlier = 0;
  for (const json& late : report["late_frames"]) {
    const json path = RunJson({"critical-path", file, "--frame", late["frame"].dump()});
    EXPECT_EQ(path["start_ns"], late["path_start_ns"]);
    EXPECT_THAT(path["summary"].get<std::string>(), HasSubstr(late["causes"][0]["text"].get<std::string>()));
    Time reached = path["start_ns"];
    for (const json& segment : path["segments"])
      EXPECT_EQ(std::exchange(reached, segment["end_ns"].get<Time>()), segment["start_ns"]);
    EXPECT_EQ(reached, late["end_ns"]);
    earlier += path["start_ns"] < path["frame_start_ns"] ? 1 : 0;
  }
  EXPECT_GT(earlier, 0);
}

TEST_F(FrameCommands, TakeFramesFromAZoneAndLatenessFromABudget) {
  const json late = RunJson({"explain", trace, "--frames", "Update", "--budget", "5ms"})["late_frames"];
  ASSERT_EQ(late.size(), 1);
  EXPECT_EQ(late[0]["frame"], 20);
  EXPECT_EQ(late[0]["excess_ns"], kSlowUpdate - 5 * kMs);
  EXPECT_EQ(RunJson({"explain", trace, "--frames", "Update", "--budget", "16ms"})["late_frames"],
            json::array());
}

TEST_F(FrameCommands, FramesHasOneRowEachInEveryFormat) {
  const json rows = RunJson({"frames", trace});
  ASSERT_EQ(rows.size(), loop.pictures - 1);
  EXPECT_EQ(rows[19]["late"], 1);
  EXPECT_EQ(rows[19]["duration_ns"], 2 * FrameLoop::kPeriod);
  EXPECT_DOUBLE_EQ(rows[19]["MsBetweenDisplayChange"].get<double>(), 33.3332);
  EXPECT_EQ(rows[19]["MsInPresentAPI"], nullptr);
  EXPECT_EQ(std::ranges::count(Run({"frames", trace, "--format", "csv"}).out, '\n'), loop.pictures);
  EXPECT_THAT(Run({"frames", trace}).out, HasSubstr("33.33 ms"));
}

TEST_F(FrameCommands, WhatIfHasThePromisedKeys) {
  const json report = RunJson({"what-if", trace, "--zone", "Update", "--scale", "Update=0.5", "gfx=2"});
  EXPECT_EQ(report["actual_ns"], kSlowUpdate);
  for (const char* key : {"predicted_ns", "predicted_low_ns", "predicted_high_ns"})
    EXPECT_EQ(report[key], kSlowUpdate / 2) << key;
  EXPECT_EQ(report["bottleneck"]["what"], "CPU work in Update");
}

TEST_F(FrameCommands, DiffExitsWithThreeOnARegression) {
  FrameLoop slower;
  for (int picture = 0; picture < slower.pictures; ++picture) slower.extra_cpu[picture] = kMs;
  const std::string after = scratch.Write("after.dat", slower.Play().Write(System::kLinux));
  EXPECT_EQ(RunJson({"diff", "--before", trace, trace, "--after", trace, trace})["regression"], false);
  const json report = RunJson({"diff", "--before", trace, trace, "--after", after, after}, 3);
  EXPECT_EQ(report["path"]["change_ns"], kMs);
  EXPECT_EQ(report["on_path"][0]["what"], "CPU work in Update");
  EXPECT_EQ(Run({"diff", "--before", trace, "--after", after}).status, 3);
}

TEST_F(FrameCommands, KeepATracesTextFromDrivingTheTerminal) {
  FrameLoop odd = {
      .extra_cpu = {{20, 12 * kMs}}, .thread = "\x1b[2JMain", .zone = "=Up\x1b[0mdate", .process = "=game"};
  const std::string file = scratch.Write("odd.etl", odd.Play().Write(System::kWindows));
  for (const std::vector<std::string>& words : std::vector<std::vector<std::string>>{
           {"explain", file},
           {"frames", file, "--frames", odd.zone},
           {"what-if", file, "--zone", odd.zone, "--scale", odd.zone + "=2"},
           {"diff", "--before", file, "--after", file}}) {
    EXPECT_THAT(Run(words).out, AllOf(HasSubstr("date"), Not(HasSubstr("\x1b")))) << words[0];
  }
  EXPECT_THAT(Run({"frames", file, "--format", "csv"}).out, Not(HasSubstr(",=")));
}

TEST_F(FrameCommands, SayWhatIsWrong) {
  for (const auto& [words, status, message] :
       std::vector<std::tuple<std::vector<std::string>, int, std::string>>{
           {{"explain", trace, "--frames", "Nope"}, 1, "Update"},
           {{"explain", trace, "--budget", "5"}, 2, "unit"},
           {{"critical-path", trace, "--frame", "999"}, 1, "the last frame is 38"},
           {{"what-if", trace, "--zone", "Update"}, 2, "--scale"},
           {{"what-if", trace, "--zone", "Update", "--scale", "Update=-1"}, 2, "NAME=FACTOR"},
           {{"what-if", trace, "--zone", "Update", "--scale", "Update=nan"}, 2, "NAME=FACTOR"},
           {{"what-if", trace, "--zone", "Update", "--scale", "Nope=2"}, 1, "gfx"},
           {{"diff", "--before", trace}, 2, "--after"},
           {{"diff", "--before", trace, "--after", scratch.PathOf("absent")}, 1, "absent"}}) {
    const ProgramRun run = Run(words);
    EXPECT_EQ(run.status, status) << run.err;
    EXPECT_THAT(run.err, HasSubstr(message));
  }
}

}  // namespace
}  // namespace stallscope::testing
