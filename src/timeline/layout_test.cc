// Where lanes stand in a small window, and what a click on them selects.
#include "timeline/layout.h"

#include "support/traces.h"
#include "timeline/opening.h"
#include "timeline/paint.h"

namespace stallscope::timeline {
namespace {

using namespace stallscope::testing;

// Three processes of ten threads. Each thread runs for 1 ms, and 40 ms later again.
builders::Scenario Crowd() {
  builders::Scenario scenario(1);
  for (int32_t number = 0; number < 30; ++number) {
    scenario.threads[100 + number] = {1 + number / 10, "Worker", "app" + std::to_string(number / 10)};
    for (const Time start : {number * kMs, (number + 40) * kMs})
      scenario.Run({start, start + kMs - kUs}, 0, 100 + number);
  }
  return scenario;
}

View SmallViewOf(const builders::Scenario& scenario) {
  View view(BuildTimeline(Import(scenario.ToEtl({}))));
  view.Resize(1266, 286);  // What a window of 1280 by 720 leaves.
  view.SetLevel(5);
  return view;
}

TEST(Layout, GivesThePlotThreeQuartersOfTheWindowAndEmptyLanesNoRoom) {
  View view = SmallViewOf(Crowd());
  EXPECT_EQ(view.Arrange().scroll_top, kRulerHeight);
  for (const float window : {1280.0F, 1500.0F, 1920.0F, 3840.0F}) {
    view.Resize(window - 14, 286);
    EXPECT_GE(view.plot().width(), 0.74 * window);
    EXPECT_GE(view.width() - view.plot().right, 120);
  }
}

TEST(Layout, KeepsAHeadingOverItsLanesUntilTheNextPushesItOut) {
  View view = SmallViewOf(Crowd());
  EXPECT_FALSE(view.Arrange().pinned);
  std::vector<Placed> headings = view.Arrange().placed;
  std::erase_if(headings, [](const Placed& place) { return place.lane != nullptr; });
  const Area* process = headings.at(1).area;  // After the CPUs.
  view.ScrollTo(headings[1].box.top + 100);
  EXPECT_EQ(view.Arrange().pinned.value().area, process);
  EXPECT_EQ(view.Arrange().pinned.value().box.top, kRulerHeight);
  const Hit hit = view.HitTest({500, kRulerHeight + 5}).value();
  EXPECT_EQ(std::pair(hit.place.area, hit.place.lane), std::pair(process, static_cast<const Lane*>(nullptr)));
  const DrawList list = Paint(view);
  const auto top = std::ranges::find_if(list.layers.rbegin(), list.layers.rend(),
                                        [](const Layer& layer) { return layer.clip.top == kRulerHeight; });
  EXPECT_THAT(process->title, ::testing::StartsWith(top->texts.at(0).text));
  view.ScrollTo(headings[2].box.top - kRulerHeight - 5);
  EXPECT_EQ(view.Arrange().pinned.value().box.bottom, kRulerHeight + 5);
}

TEST(Layout, ShrinksTheGpuQueuesRatherThanLetThemScrollAway) {
  for (const uint32_t count : {4U, 10U, 24U}) {
    builders::Scenario scenario = Crowd();
    scenario.queues.clear();
    for (uint32_t queue = 0; queue < count; ++queue) {
      scenario.queues.push_back("ring" + std::to_string(queue));
      scenario.Add(queue * kMs + 10 * kUs, 0, builders::steps::SubmitJob{queue + 1, queue});
      scenario.Add(
          (queue + 40) * kMs + 10 * kUs, 0,
          builders::steps::Interrupt{.source = builders::Source::kGpu, .length = 2 * kUs, .id = queue + 1});
    }
    View view(BuildTimeline(Import(scenario.ToTraceDat({}))));
    view.Resize(1266, 286);
    view.SetLevel(5);
    view.ScrollTo(1e6);
    const Layout layout = view.Arrange();
    size_t in_place = 0;
    for (const Placed& place : layout.placed) {
      if (place.lane == nullptr || place.lane->kind != LaneKind::kHardwareQueue || place.scrolls) continue;
      ++in_place;
      EXPECT_GE(place.box.height(), count <= 10 ? kLineHeight : 4);
      const Box jobs = place.BoxOf(place.lane->bands.front());
      EXPECT_TRUE(jobs.height() >= 1 && jobs.top >= place.box.top && jobs.bottom <= place.box.bottom);
    }
    EXPECT_EQ(in_place, count);
    EXPECT_GE(view.height() - layout.scroll_top, count <= 4 ? 130 : 75);
  }
}

TEST(Layout, MakesDeepRowsThinInAShortListUntilTheLaneIsExpanded) {
  builders::Scenario scenario = Crowd();
  for (int depth = 0; depth < 30; ++depth)
    scenario.Zone({(1 + depth) * kUs, (900 - depth) * kUs}, 0, "Nested");
  View view = SmallViewOf(scenario);
  const ThreadId deep = *view.trace().FindThread(100, 0);
  const ThreadId next = *view.trace().FindThread(101, 0);
  view.SetOpening(std::make_shared<Opening>(
      Opening{{{LaneKind::kThread, Index(deep)}, {LaneKind::kThread, Index(next)}}}));
  view.ShowOpening();
  EXPECT_LE(view.Arrange().FindThread(next)->box.bottom, view.height());
  const Placed place = *view.Arrange().FindThread(deep);
  EXPECT_LE(place.BoxOf({Item::kZone, 29}).bottom, place.box.bottom);
  EXPECT_EQ(view.HitTest({40, BoxOfRowsButton(view, place).value().middle()})->button,
            Hit::Button::kRowsOfLane);
  view.ToggleRows(*place.lane);
  EXPECT_GE(view.Arrange().FindThread(deep)->BoxOf({Item::kZone, 29}).height(), kLineHeight);

  EXPECT_EQ(TextOfThreadsButton(view, *place.area), "8 more threads");
  EXPECT_EQ(view.HitTest({view.width() - 20, kRulerHeight + 5})->button, Hit::Button::kThreadsOfArea);
  view.ToggleThreads(*place.area);
  EXPECT_EQ(view.CountThreads(*place.area).hidden, 0);
  view.ToggleThreads(*place.area);
  EXPECT_EQ(view.CountThreads(*place.area).hidden, 8);
}

TEST(Layout, LeavesOutSampledStacksThatWouldPushAThreadOfTheShortListAway) {
  builders::Scenario scenario = Crowd();
  for (int32_t number = 0; number < 8; ++number) {
    for (int sample = 0; sample < (number == 1 ? 40 : 20); ++sample)
      scenario.Add(number * kMs + (sample + 1) * 20 * kUs, 0,
                   builders::steps::Sample{{0x1000, 0x2000, 0x3000}});
  }
  View view = SmallViewOf(scenario);
  Opening opening;
  for (int32_t tid = 100; tid < 108; ++tid)
    opening.lanes.emplace_back(LaneKind::kThread, Index(*view.trace().FindThread(tid, 0)));
  view.SetOpening(std::make_shared<Opening>(opening));
  view.ShowOpening();
  view.stacks.BuildNow(view);
  const Layout layout = view.Arrange();
  EXPECT_LE(layout.Find(opening.lanes.back())->box.bottom, view.height());
  EXPECT_FALSE(layout.Find(opening.lanes[1])->hides_stacks);
  const Placed& last = *layout.Find(opening.lanes.back());
  ASSERT_TRUE(last.hides_stacks);
  EXPECT_EQ(view.HitTest({last.box.left - 10, last.box.middle()})->button, Hit::Button::kRowsOfLane);
  view.ToggleRows(*last.lane);
  EXPECT_GT(view.Arrange().Find(opening.lanes.back())->box.height(), last.box.height());
}

TEST(Pointing, SelectsTheWaitBetweenTwoRunsARunAndAThread) {
  View view = SmallViewOf(Crowd());
  view.Resize(1266, 2000);
  const ThreadId thread = *view.trace().FindThread(105, 0);
  const Box runs = view.Arrange().FindThread(thread)->BoxOf({Item::kRun});
  const auto click = [&](float x) {
    view.Select(view.HitTest({x, runs.middle()}));
    Box outline{1e9, 0, 0, 0};
    for (const Layer& layer : Paint(view).layers) {
      for (const Rect& rect : layer.rects) {
        if (rect.color == ThemeFor(false).picked)
          outline = {std::min(outline.left, rect.box.left), 0, std::max(outline.right, rect.box.right), 0};
      }
    }
    return outline;
  };
  const Box wait = click(view.XOf(20 * kMs));
  EXPECT_EQ(view.selected().value().item, Item::kWait);
  EXPECT_EQ(RangeOfWait(view.trace(), thread, view.selected()->id), (TimeRange{6 * kMs - kUs, 45 * kMs}));
  EXPECT_NEAR(wait.left, view.XOf(6 * kMs), 2);
  EXPECT_NEAR(wait.right, view.XOf(45 * kMs), 2);
  EXPECT_NEAR(click(view.XOf(45 * kMs + 500 * kUs)).left, view.XOf(45 * kMs), 2);
  EXPECT_EQ(view.selected().value().item, Item::kRun);
  click(40);
  EXPECT_EQ(view.selected().value().item, Item::kThread);
  EXPECT_EQ(view.selected()->id, Index(thread));
}

}  // namespace
}  // namespace stallscope::timeline
