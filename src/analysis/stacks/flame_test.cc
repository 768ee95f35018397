#include "analysis/stacks/flame.h"

#include <nlohmann/json.hpp>

#include "debug_files/fixtures.h"
#include "debug_files/local_server.h"
#include "report/flame_text.h"
#include "support/sampled_program.h"
#include "timeline/flame_picture.h"
#include "timeline/svg.h"

namespace stallscope::stacks {
namespace {

using namespace stallscope::testing;
using namespace stallscope::testing::sampled;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

class FlameOfLate : public ::testing::TestWithParam<Format> {
 protected:
  // Forty frames, of which the twentieth is late.
  void Play(const std::function<void(bool is_late)>& body) {
    program.Frames(40, [&](int frame) { body(frame == 20); });
    trace = program.Load();
    explanation = Explain(*trace, *FindFrames(*trace, {.zone = "Frame"}));
    ASSERT_EQ(explanation.late_frames.size(), 1);
    flame = FlameOfFrame(*trace, explanation, 20);
  }
  void PlayWith(const std::function<void()>& trouble) {
    Play([&](bool is_late) {
      program.Run(10, "main;update;physics");
      if (is_late) trouble();
    });
  }

  uint32_t Find(std::string_view name) const {
    const auto node =
        std::ranges::find(flame.children, name, [&](uint32_t id) { return flame.CallAt(id).name; });
    EXPECT_NE(node, flame.children.end()) << name << " in: " << CaptionOf(flame);
    return node == flame.children.end() ? 0 : *node;
  }
  const Flame::Node& At(std::string_view name) const { return flame.nodes[Find(name)]; }
  std::vector<std::string> TextsOf(const timeline::FlameOptions& options) const {
    std::vector<std::string> texts;
    for (const timeline::Layer& layer : timeline::PaintFlame(flame, options).layers) {
      for (const timeline::Text& text : layer.texts) texts.push_back(text.text);
    }
    return texts;
  }

  Program program{GetParam()};
  TracePtr trace;
  Explanation explanation;
  Flame flame;
};
class FlameOfLateWait : public FlameOfLate {};
class FlamePicture : public FlameOfLate {};
INSTANTIATE_TEST_SUITE_P(, FlameOfLate, ::testing::Values(Format::kRecording, Format::kEtl, Format::kPerf),
                         NameOfFormat);
INSTANTIATE_TEST_SUITE_P(, FlameOfLateWait, ::testing::Values(Format::kRecording, Format::kEtl),
                         NameOfFormat);
INSTANTIATE_TEST_SUITE_P(, FlamePicture, ::testing::Values(Format::kRecording), NameOfFormat);

TEST_P(FlameOfLate, MarksWhatGrewAndNotWhatIsLong) {
  PlayWith([&] { program.Run(9, "main;update;path_find"); });
  EXPECT_EQ(flame.nodes.front().time, 19 * kMs);
  EXPECT_EQ(flame.cause, Find("path_find"));
  EXPECT_EQ(std::tuple(At("path_find").time, At("path_find").usual, At("path_find").growth),
            std::tuple(9 * kMs, 0, 9 * kMs));
  EXPECT_EQ(std::tuple(At("physics").time, At("physics").usual, At("physics").growth),
            std::tuple(10 * kMs, 10 * kMs, 0));
  EXPECT_EQ(At("update").growth, 9 * kMs);
  EXPECT_EQ(CaptionOf(flame), "path_find grew by 9.000 ms against 31 usual frames.");
}

TEST_P(FlameOfLate, AUsualFunctionGrowsOnlyByWhatIsMoreThanUsual) {
  PlayWith([&] { program.Run(25, "main;update;physics"); });
  EXPECT_EQ(flame.cause, Find("physics"));
  EXPECT_EQ(std::tuple(At("physics").time, At("physics").usual, At("physics").growth, At("physics").count),
            std::tuple(35 * kMs, 10 * kMs, 25 * kMs, 35));
}

TEST_P(FlameOfLate, AFunctionWithSeveralCallersIsAddedUp) {
  PlayWith([&] {
    program.Run(30, "main;update;decode");
    program.Run(10, "main;menu;decode");
  });
  EXPECT_EQ(CaptionOf(flame), "decode grew by 40.00 ms in 2 places against 31 usual frames.");
}

TEST_P(FlameOfLate, FewSamplesAreAGuessAndFewerAreNotMarked) {
  PlayWith([&] {
    program.Run(7, "main;update;path_find");
    program.Run(2, "main;update;audio");
  });
  EXPECT_TRUE(At("path_find").is_guess);
  EXPECT_EQ(At("audio").growth, 0);
  EXPECT_FALSE(At("Frame").is_guess) << "a zone's time is measured";
  EXPECT_EQ(CaptionOf(flame), "path_find may have grown by 7.000 ms, but that rests on only 7 samples.");
  EXPECT_THAT(TextsOf({}), Contains("few samples"));
}

TEST_P(FlameOfLate, TimeWithoutSamplesIsNotGivenToThoseThatThereAre) {
  PlayWith([&] { program.StandStill(90 * kMs); });
  EXPECT_EQ(At("physics").time, 20 * kMs) << "two periods for each of ten samples";
  EXPECT_EQ(At("Frame").self, 80 * kMs);
}

TEST_P(FlameOfLate, AFrameOnTimeAndARangeAreNotCompared) {
  PlayWith([&] { program.Run(9, "main;update;path_find"); });
  flame = FlameOfFrame(*trace, explanation, 5);
  EXPECT_EQ(CaptionOf(flame), "Where 10.00 ms went, by call stack, from 10 samples.");
  const Frame& late = explanation.frames.all[20];
  flame = FlameOfRange(*trace, std::array{late.thread}, {late.range.end - 4 * kMs, late.range.end + 3 * kMs});
  EXPECT_EQ(std::pair(At("path_find").time, At("physics").time), std::pair(4 * kMs, 3 * kMs));
  EXPECT_EQ(At("path_find").growth, 0);
}

TEST_P(FlameOfLateWait, AWaitLiesUnderTheStackThatBlocked) {
  PlayWith([&] { program.Wait(30 * kMs, "main;update;load;c!usleep"); });
  EXPECT_EQ(flame.cause, Find("load"));
  EXPECT_NEAR(At("load").growth, 30 * kMs, 10 * kUs);
  EXPECT_FALSE(At("load").is_guess);
  EXPECT_EQ(At("[asleep]").parent, Find("usleep"));
  EXPECT_EQ(flame.nodes.front().time, 40 * kMs);
}

TEST_P(FlameOfLateWait, ALostCoreIsNotTheFunctionsTime) {
  PlayWith([&] { program.GiveWay(30 * kMs, 20); });
  EXPECT_EQ(At("physics").time, 10 * kMs);
  EXPECT_EQ(At("[waiting for a core]").growth, 30 * kMs);
  EXPECT_EQ(flame.nodes[flame.cause].parent, Find("[waiting for a core]"));
}

TEST_P(FlameOfLateWait, WorkThatIsUsuallyOffThePathKeepsItsUsualTime) {
  Play([&](bool is_late) {
    program.Run(2, "main;input");
    if (is_late)
      return program.WaitForWorker("main;join", "", "work", [&] { program.Run(40, "work;decode", kWorker); });
    program.StartWorker(6, "work;decode");
    program.Run(10, "main;update;physics");
  });
  EXPECT_EQ(flame.cause, Find("decode"));
  EXPECT_NEAR(At("decode").usual, 6 * kMs, 20 * kUs);
  EXPECT_NEAR(At("decode").growth, 34 * kMs, 20 * kUs);
}

TEST(FlameOfZones, AProgramWithoutStacksHasOneOfItsZones) {
  builders::Scenario scenario(1);
  scenario.threads[104] = {100, "Main", "game"};
  Time now = kMs;
  scenario.Add(now, 0, builders::steps::Switch{104});
  const auto zone = [&](const char* name, Duration length) {
    scenario.Add(now, 0, builders::steps::Begin{name});
    scenario.Add(now += length, 0, builders::steps::End{});
  };
  for (int frame = 0; frame < 40; ++frame) {
    scenario.Add(now, 0, builders::steps::Begin{"Frame"});
    zone("Physics", 8 * kMs);
    zone("<b>&\"", frame == 20 ? 22 * kMs : 2 * kMs);
    scenario.Add(now, 0, builders::steps::End{});
  }
  scenario.Add(now, 0, builders::steps::Switch{0});
  const TracePtr trace = *TryImport({scenario.Write(builders::System::kLinux)});
  const Flame flame = FlameOfFrame(*trace, Explain(*trace, *FindFrames(*trace, {.zone = "Frame"})), 20);
  EXPECT_THAT(flame.PathTo(flame.cause), ElementsAre("Main", "Frame", "<b>&\""));
  EXPECT_EQ(flame.nodes[flame.cause].usual, 2 * kMs);
  EXPECT_EQ(flame.nodes[flame.cause].growth, 20 * kMs);
  EXPECT_EQ(flame.nodes[flame.Follow({"Main", "Frame", "Physics"})].growth, 0);
  EXPECT_THAT(timeline::ToSvg(timeline::PaintFlame(flame, {})),
              ::testing::AllOf(HasSubstr("&lt;b&gt;&amp;"), Not(HasSubstr("<b>"))));
}

TEST_P(FlamePicture, FoldsUntilWhatGrewIsInSight) {
  std::string deep = "main;update";
  for (int i = 0; i < 30; ++i) deep += fmt::format(";layer{}", i);
  PlayWith([&] { program.Run(20, deep + ";path_find"); });
  const timeline::FlameOptions small{.width = 716, .height = 170};
  const timeline::FlameLayout layout = timeline::ArrangeFlame(flame, small);
  const timeline::FlameLayout::Bar* cause = layout.Find(Find("path_find"));
  ASSERT_NE(cause, nullptr);
  EXPECT_LE(layout.height, 170);
  EXPECT_NEAR(cause->box.width(), 700 * 20 / 30.0, 0.01);
  EXPECT_NE(layout.Find(Find("physics")), nullptr);
  for (const timeline::FlameLayout::Bar& bar : layout.bars)
    EXPECT_EQ(layout.NodeAt({bar.box.left + 0.5F, bar.box.middle()}), bar.node) << "no bars overlap";
  EXPECT_THAT(TextsOf(small), ::testing::IsSupersetOf({"path_find", "+20.00 ms", "more than usual"}));
  // The root, the thread, the zone, main, update, the layers, and two leaves.
  EXPECT_EQ(timeline::ArrangeFlame(flame, {.folds = false}).bars.size(), 37);
}

TEST_P(FlamePicture, ANarrowCauseHasItsNameBesideIt) {
  Play([&](bool is_late) {
    program.Run(20, "main;update;physics");
    if (is_late) program.Run(14, "main;update;plan;recompute_the_navigation_mesh");
  });
  EXPECT_THAT(TextsOf({.width = 630, .height = 170}),
              ::testing::IsSupersetOf({"recompute_the_navigation_mesh  +14.00 ms", "more than usual"}));
}

TEST(FlameOfStall, ShowsWhatRanMeanwhileWhereNothingSaysWhoEndedTheWait) {
  SKIP_WITHOUT_SHARED_FILES();
  const TracePtr trace = Open({SharedPath("traces/etl/powerpoint-cswitch-win7.etl")});
  const Explanation explanation = Explain(*trace, *FindFrames(*trace, {}));
  const Explanation& stalls = explanation.stalls->explained;
  const auto blocked = std::ranges::find_if(
      stalls.late_frames, [](const LateFrame& late) { return late.causes.front().meanwhile.has_value(); });
  ASSERT_NE(blocked, stalls.late_frames.end());
  const Flame flame = FlameOfFrame(*trace, stalls, blocked->frame);
  const TimeRange wait = blocked->causes.front().longest.range;
  const auto meanwhile = std::ranges::find_if(flame.children, [&](uint32_t node) {
    return flame.CallAt(node).name.starts_with("Meanwhile") && flame.CallAt(node).name.ends_with("3308");
  });
  ASSERT_NE(meanwhile, flame.children.end());
  EXPECT_EQ(
      std::to_string(flame.nodes[*meanwhile].count),
      Query(*trace, fmt::format("SELECT count(*) FROM samples WHERE tid = 3308 AND NOT in_interrupt AND "
                                "ts >= {} AND ts < {}",
                                wait.start, wait.end)));
  EXPECT_EQ(flame.cause, flame.nodes[*meanwhile].parent) << "the wait is the cause";
  EXPECT_EQ(flame.nodes.front().time, blocked->target.range.length());
}

TEST_P(FlamePicture, TheCommandGivesTheSameOnlyInItsOwnView) {
  program.Frames(40, [&](int frame) {
    program.Run(10, "main;update;physics");
    if (frame == 20) program.Run(9, "main;update;path_find");
  });
  const ScratchFolder scratch;
  IsolateSymbolSearch(scratch.PathOf("home"));
  const std::vector<std::string> files = program.Files();
  const auto run = [&](std::vector<std::string> words, const char* frame = "20") {
    words.insert(words.begin(),
                 {BuiltPath("stallscope"), "stacks", scratch.Write("a.dat", files[0]), "--with",
                  scratch.Write("b.dat", files[1]), "--frames", "Frame", "--frame", frame});
    return RunProgram(words);
  };
  EXPECT_THAT(run({"--view", "growth"}).out,
              ::testing::ContainsRegex("9.000 ms +\\+9.000 ms +9 +game!path_find  <- the cause"));
  const nlohmann::json rows = nlohmann::json::parse(run({"--view", "growth", "--json"}).out);
  const auto physics =
      std::ranges::find_if(rows, [](const auto& row) { return row["function"] == "game!physics"; });
  ASSERT_NE(physics, rows.end());
  EXPECT_EQ(physics->at("usual_ns"), 10 * kMs);
  EXPECT_EQ(physics->at("growth_ns"), 0);
  EXPECT_THAT(run({"--view", "growth"}, "19").err, HasSubstr("frame 19 was not late"));
  const auto plain = run({});
  EXPECT_THAT(plain.out, ::testing::StartsWith("19.00 ms of the 19.00 ms path"));
  EXPECT_THAT(plain.err, HasSubstr("--view growth"));
  EXPECT_EQ(nlohmann::json::parse(run({"--json"}).out).at(0).at("function"), "game (100)");
}

}  // namespace
}  // namespace stallscope::stacks
