#include "analysis/stacks/stack_bars.h"

#include <fmt/format.h>

#include <random>

#include "support/sampled_program.h"
#include "timeline/paint.h"
#include "timeline/tooltip.h"

namespace stallscope::stacks {
namespace {

using namespace stallscope::testing;
using namespace stallscope::testing::sampled;
using ::testing::ElementsAre;

// By row: "name start-end", in milliseconds from the program's start.
using BarRows = std::vector<std::vector<std::string>>;

std::string BarText(std::string_view name, TimeRange range) {
  return fmt::format("{} {}-{}", name, static_cast<double>(range.start - kMs) / kMs,
                     static_cast<double>(range.end - kMs) / kMs);
}

BarRows BarsOf(const Trace& trace, std::optional<size_t> rows) {
  const ThreadId thread = *trace.FindThread(kMain, 0);
  std::vector<const Sample*> samples;
  for (const Sample& sample : trace.samples) {
    if (sample.thread == thread) samples.push_back(&sample);
  }
  std::vector<std::tuple<size_t, TimeRange, uint32_t>> bars;
  const BarCalls tree =
      FindStackBars(trace, thread, samples, kMs, rows,
                    {[&](size_t row, TimeRange range, uint32_t node) { bars.emplace_back(row, range, node); },
                     [](TimeRange) {}});
  BarRows texts;
  for (const auto& [row, range, node] : bars) {
    texts.resize(std::max(texts.size(), row + 1));
    texts[row].push_back(BarText(tree.calls[tree.nodes[node].call].name, range));
  }
  return texts;
}

class StackBars : public ::testing::TestWithParam<Format> {
 protected:
  Program program{GetParam()};
};
INSTANTIATE_TEST_SUITE_P(, StackBars, ::testing::Values(Format::kRecording, Format::kEtl), NameOfFormat);

// Each millisecond has a stack or none, and a bar is a longest stretch of those that agree down to its row.
TEST_P(StackBars, AreThoseOfABruteForceSearch) {
  std::mt19937 random(7);
  std::vector<std::vector<std::string>> truth;
  for (int step = 0; step < 300; ++step) {
    std::vector<std::string> stack;
    for (size_t depth = 1 + random() % 4; depth > 0; --depth)
      stack.push_back(fmt::format("f{}", random() % 2));
    const std::string text = fmt::format("{}", fmt::join(stack, ";"));
    const int ms = 3 + static_cast<int>(random() % 3);
    const auto kind = step % 2 == 0 ? 0 : random() % 4;
    if (kind == 0) program.Run(ms, text);
    if (kind == 1) program.Wait(ms * kMs, text);
    if (kind == 2) program.Wait(ms * kMs, "");
    if (kind == 3) program.StandStill(ms * kMs);
    truth.insert(truth.end(), ms, kind < 2 ? stack : std::vector<std::string>());
  }
  BarRows expected(4);
  for (size_t row = 0; row < expected.size(); ++row) {
    for (size_t start = 0, end = 0; start < truth.size(); start = end) {
      const auto agrees = [&](size_t at) {
        return truth[at].size() > row && std::equal(&truth[at][0], &truth[at][row] + 1, truth[start].begin());
      };
      end = start + 1;
      if (truth[start].size() <= row) continue;
      while (end < truth.size() && agrees(end)) ++end;
      expected[row].push_back(
          BarText(truth[start][row], {static_cast<Time>(start + 1) * kMs, static_cast<Time>(end + 1) * kMs}));
    }
  }
  EXPECT_EQ(BarsOf(*program.Load(), std::nullopt), expected);
}

TEST_P(StackBars, AThreadThatLosesItsCoreStaysInWhatBothSidesShare) {
  program.Run(5, "main;update;physics");
  program.GiveWay(20 * kMs, 20);
  program.Run(5, "main;update;audio");
  EXPECT_THAT(BarsOf(*program.Load(), std::nullopt),
              ElementsAre(ElementsAre("main 0-30"), ElementsAre("update 0-30"),
                          ElementsAre("physics 0-5", "audio 25-30")));
}

TEST_P(StackBars, UnnamedCodeGoesByItsModule) {
  program.Run(3, "main;z!?a;z!?b");
  program.Run(3, "main;z!?c");
  const char* module = GetParam() == Format::kEtl ? "cabinet.dll 0-6" : "libz.so.1 0-6";
  EXPECT_THAT(BarsOf(*program.Load(), std::nullopt),
              ElementsAre(ElementsAre("main 0-6"), ElementsAre(module)));
}

TEST(StackBarsOfAWait, DoNotReachBeyondLostEvents) {
  Program program(Format::kRecording);
  program.Run(5, "main;update");
  program.LoseEvents(program.now() + 10 * kMs);
  program.Wait(20 * kMs, "main;load");
  program.Run(5, "main;draw");
  EXPECT_THAT(BarsOf(*program.Load(), std::nullopt).at(1), ElementsAre("update 0-5", "draw 25-30"));
}

TEST(StackBarsOfAWait, OnlyWaitsUnderABarAreKept) {
  Program program(Format::kRecording);
  program.Run(2, "main");
  for (int i = 0; i < 50; ++i) program.Wait(3 * kMs, ""), program.StandStill(100 * kUs);
  program.Run(2, "main");
  program.GiveWay(7 * kMs, 20);
  program.Run(2, "main");
  const TracePtr trace = program.Load();
  std::vector<const Sample*> samples;
  for (const Sample& sample : trace->samples) samples.push_back(&sample);
  std::vector<Duration> waits;
  FindStackBars(
      *trace, *trace->FindThread(kMain, 0), samples, kMs, std::nullopt,
      {[](size_t, TimeRange, uint32_t) {}, [&](TimeRange range) { waits.push_back(range.length()); }});
  EXPECT_THAT(waits, ElementsAre(7 * kMs));
}

TEST(StackBarsOfGeneratedCode, AreNotItsCallersOwn) {
  SampledEtl etl;
  etl.LoadImage(0, SampledEtl::kBase, "vm.dll");
  for (const Time ts : {1500 * kUs, 2500 * kUs}) etl.Sample(ts, 0, kMain, {0x1000, SampledEtl::kBase});
  EXPECT_THAT(BarsOf(*Import(etl.Finish()), std::nullopt),
              ElementsAre(ElementsAre("vm.dll 0-2"), ElementsAre("[unknown code] 0-2")));
}

TEST(StackBarsInFewRows, SkipTheCommonRootAndTheInsideOfTheSystem) {
  Program program(Format::kRecording);
  const std::string root = "c!start_main;main;run;loop;dispatch;";
  program.Run(10, root + "update;physics");
  program.Run(10, root + "update;paths");
  program.Run(10, root + "draw;c!write;c!do_write;k!vfs_write");
  EXPECT_THAT(BarsOf(*program.Load(), 2),
              ElementsAre(ElementsAre("update 0-20", "draw 20-30"),
                          ElementsAre("physics 0-10", "paths 10-20", "write 20-30")));
}

class StackRowsInLane : public ::testing::Test {
 protected:
  void Open(Program& program) {
    view.emplace(timeline::BuildTimeline(program.Load()));
    view->SetLevel(timeline::kHighestLevel);
    view->stacks.BuildNow(*view);
    thread = *view->trace().FindThread(kMain, 0);
  }
  timeline::Box LaneBox() const { return view->Arrange().FindThread(thread)->box; }
  size_t CountTexts(std::string_view wanted) const {
    size_t count = 0;
    for (const timeline::Layer& layer : timeline::Paint(*view).layers)
      count += std::ranges::count(layer.texts, wanted, &timeline::Text::text);
    return count;
  }

  std::optional<timeline::View> view;
  ThreadId thread{};
};

TEST_F(StackRowsInLane, AreDrawnHitAndHidden) {
  Program program(Format::kRecording);
  program.Run(20, "main;update;<b>&\"");
  program.Wait(20 * kMs, "main;load;c!usleep");
  program.Run(10, "main;draw");
  Open(program);
  EXPECT_EQ(CountTexts("update"), 1);
  EXPECT_EQ(CountTexts("main"), 0);
  const auto hit_at = [&](Time ts) { return *view->HitTest({view->XOf(ts), LaneBox().bottom - 8}); };
  const timeline::StackBar ran = *view->stacks.BarAt(hit_at(10 * kMs));
  EXPECT_THAT(ran.stack, ElementsAre("game!main", "game!update", "game!<b>&\""));
  EXPECT_EQ(std::tuple(ran.range, ran.samples, ran.off_core), std::tuple(TimeRange{kMs, 21 * kMs}, 20, 0));
  EXPECT_THAT(TooltipOf(*view, hit_at(10 * kMs)).rows,
              ::testing::Contains(::testing::Pair("Comes from", ::testing::StartsWith("20 samples"))));
  const timeline::StackBar waited = *view->stacks.BarAt(hit_at(30 * kMs));
  EXPECT_EQ(std::tuple(waited.name, waited.samples, waited.off_core), std::tuple("usleep", 0, 20 * kMs));

  view->stacks.Set(thread, timeline::StackRows::Mode::kAll);
  view->stacks.BuildNow(*view);
  EXPECT_EQ(CountTexts("main"), 1);
  const float height = LaneBox().height();
  view->stacks.Set(thread, timeline::StackRows::Mode::kOff);
  EXPECT_EQ(CountTexts("update"), 0);
  EXPECT_LT(LaneBox().height(), height);
}

TEST_F(StackRowsInLane, AThreadWhoseOnlyZonesAreItsFramesHasThem) {
  Program program(Format::kRecording);
  program.Frames(2, [&](int) { program.Run(20, "main;update"); });
  Open(program);
  EXPECT_EQ(CountTexts("update"), 1);
}

TEST_F(StackRowsInLane, AMarkedThreadHasNoneUnlessAsked) {
  Program program(Format::kRecording);
  program.Frames(2, [&](int) { program.Frames(2, [&](int) { program.Run(10, "main;update"); }); });
  Open(program);
  EXPECT_THAT(view->stacks.OrdersOf(*view), ::testing::IsEmpty());
  view->stacks.Set(thread, timeline::StackRows::Mode::kFew);
  view->stacks.BuildNow(*view);
  EXPECT_EQ(CountTexts("update"), 1);
}

TEST_F(StackRowsInLane, CostWhatThePixelsCost) {
  Program program(Format::kRecording);
  for (int i = 0; i < 3000; ++i) program.Run(1, i % 2 == 0 ? "main;update" : "main;draw");
  Open(program);
  view->Resize(500, 600);
  size_t most = 0;
  for (const timeline::Layer& layer : timeline::Paint(*view).layers)
    most = std::max(most, layer.rects.size());
  EXPECT_LT(most, 1000);
  EXPECT_GT(view->stacks.HeightOf(*view->Arrange().FindThread(thread)->lane), 0);
}

}  // namespace
}  // namespace stallscope::stacks
