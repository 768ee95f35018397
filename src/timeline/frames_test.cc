// The frame chart and a frame's route, as draw lists.
#include "builders/frame_loop.h"
#include "support/traces.h"
#include "timeline/overview_strip.h"
#include "timeline/picture.h"
#include "timeline/tooltip.h"

namespace stallscope::timeline {
namespace {

using namespace stallscope::testing;
using builders::FrameLoop;
using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::StartsWith;
using FrameStatus = Frame::Status;

Placed PlaceOf(const View& view, LaneKind kind) {
  for (const Placed& place : view.Arrange().placed) {
    if (place.lane != nullptr && place.lane->kind == kind) return place;
  }
  throw std::runtime_error("no such lane");
}

Layer LayerOf(const View& view, LaneKind kind) {
  const DrawList list = Paint(view);
  return *std::ranges::find(list.layers, PlaceOf(view, kind).box.top,
                            [](const Layer& layer) { return layer.clip.top; });
}

std::vector<std::string> TextsOf(const Layer& layer) {
  std::vector<std::string> texts(layer.texts.size());
  std::ranges::transform(layer.texts, texts.begin(), &Text::text);
  return texts;
}

std::vector<Box> RedBoxesOf(const Layer& layer) {
  std::vector<Box> boxes;
  for (const Rect& rect : layer.rects) {
    if (rect.color == ThemeFor(false).alert) boxes.push_back(rect.box);
  }
  return boxes;
}

// A chart of these frames, over a trace that has nothing else.
View ChartOf(std::vector<Frame> all, std::optional<Duration> budget = {}) {
  builders::Scenario scenario(1);
  scenario.threads[8] = {4, "Main", "app"};
  scenario.Run({0, all.empty() ? kMs : all.back().range.end}, 0, 8);
  View view(BuildTimeline(Import(scenario.ToEtl({}))));
  Frames frames{.all = std::move(all), .budget = budget};
  for (uint32_t number = 0; number < frames.all.size(); ++number) {
    frames.streams.resize(1, {.name = "app"});
    frames.streams[0].frames.push_back(number);
  }
  view.SetChart(BuildFrameChart(std::move(frames)));
  return view;
}

TEST(FrameChart, KeepsOneSpikeAmongManyFramesVisibleAndClickable) {
  constexpr uint32_t kSpike = 123'456;
  std::vector<Frame> all(200'000);
  for (Time i = 0; i < std::ssize(all); ++i) all[i] = {{i * 4 * kMs, (i + 1) * 4 * kMs}, 4 * kMs};
  all[kSpike].range.end += 4 * kMs;  // It overlaps the next, as zones of two threads may.
  all[kSpike].status = FrameStatus::kLate;
  const View view = ChartOf(all);
  EXPECT_EQ(RedBoxesOf(LayerOf(view, LaneKind::kFrames)).size(), 1);
  const Layer layer = PaintOverview(view).layers.front();
  EXPECT_LT(layer.rects.size(), 2 * view.plot().width());
  const std::vector<Box> red = RedBoxesOf(layer);
  ASSERT_EQ(red.size(), 1);
  const float x = view.XOf(all[kSpike].range.start);
  EXPECT_NEAR(red[0].left, x, 2);
  EXPECT_GE(red[0].width(), 2);
  const Rect& ordinary = *std::ranges::find_if(layer.rects, [&](const Rect& rect) {
    return rect.box.bottom == red[0].bottom && rect.box.width() > 100 && rect.box.top > 0;
  });
  EXPECT_NEAR(red[0].height(), 2 * ordinary.box.height(), 1);
  EXPECT_THAT(TextsOf(layer), AllOf(Contains(EndsWith("typical 4.000 ms")),
                                    Contains("200,000 frames · 1 late"), Contains("longest 8.000 ms")));
  EXPECT_EQ(HitOverview(view, {x + 3, red[0].middle()}).frame, kSpike);
  const Hit hit = view.HitTest({x + 3, PlaceOf(view, LaneKind::kFrames).box.middle()}).value();
  EXPECT_EQ(TooltipOf(view, hit).title, "Frame 123456: late");
}

TEST(FrameChart, TellsTheFourStatusesApartAndDrawsTheBudget) {
  const View view =
      ChartOf({{.range = {0, 10 * kMs}, .status = FrameStatus::kPartial},
               {{10 * kMs, 20 * kMs}, 10 * kMs},
               {.range = {15 * kMs, 17 * kMs}, .status = FrameStatus::kDropped},
               {.range = {20 * kMs, 50 * kMs}, .typical = 10 * kMs, .status = FrameStatus::kLate}},
              15 * kMs);
  const Layer layer = PaintOverview(view).layers.front();
  const auto hatch = std::ranges::find(layer.rects, Fill::kDiagonal, &Rect::fill);
  ASSERT_NE(hatch, layer.rects.end());
  EXPECT_NEAR(hatch->box.right, view.XOf(10 * kMs), 1.5);
  EXPECT_EQ(std::ranges::count(layer.polygons, kDroppedColor, &Polygon::color), 1);
  const Box late = RedBoxesOf(layer).at(0);
  EXPECT_NEAR(late.left, view.XOf(20 * kMs), 1);
  const auto dash = std::ranges::find(layer.rects, WithAlpha(ThemeFor(false).text, 0.6F), &Rect::color);
  EXPECT_NEAR(dash->box.bottom, late.middle(), 1);
  EXPECT_THAT(TextsOf(layer), Contains(EndsWith("budget 15.00 ms")));
  std::vector<std::string> titles;
  for (const Time ts : {5 * kMs, 19 * kMs, 15 * kMs, 21 * kMs})
    titles.push_back(TooltipOfOverview(view, {view.XOf(ts), late.middle()}).title);
  EXPECT_THAT(titles,
              ElementsAre("Frame 0: partial", "Frame 1: on time", "Frame 2: dropped", "Frame 3: late"));
}

TEST(FrameChart, DrawsALateFrameHigherThanAnUnevenOneOnTime) {
  const View view =
      ChartOf({{{0, 3 * kMs}, 3 * kMs},
               {{3 * kMs, 6 * kMs}, 3 * kMs},
               {{6 * kMs, 10 * kMs}, 3 * kMs},
               {{10 * kMs, 70 * kMs}, 10 * kMs},
               {.range = {70 * kMs, 370 * kMs}, .typical = 10 * kMs, .status = FrameStatus::kLate}});
  const Layer layer = PaintOverview(view).layers.front();
  const Box late = RedBoxesOf(layer).at(0);
  const auto uneven = std::ranges::find_if(
      layer.rects, [&](const Rect& rect) { return std::abs(rect.box.left - view.XOf(10 * kMs)) < 1; });
  ASSERT_NE(uneven, layer.rects.end());
  EXPECT_NEAR(late.height(), 1.5 * uneven->box.height(), 1);
}

TEST(FrameChart, TakesNoRoomWithoutFrames) {
  EXPECT_NE(ChartOf({}).Arrange().placed.front().area->tint, Tint::kFrames);
}

View ViewOfFrame(const TracePtr& trace, size_t number, const FrameOptions& options = {}) {
  View view(BuildTimeline(trace));
  const Explanation explanation = Explain(*trace, *FindFrames(*trace, options));
  view.SetChart(BuildFrameChart(explanation.frames));
  view.FollowPath(BuildFramePath(*trace, explanation.frames, number, &explanation));
  return view;
}

class FrameRoute : public ::testing::TestWithParam<builders::System> {
 protected:
  FrameLoop game{.extra_cpu = {{10, 20 * kMs}}, .extra_gpu = {{20, 20 * kMs}}};
  TracePtr trace = Import(game.Play().Write(GetParam()));
};
INSTANTIATE_TEST_SUITE_P(, FrameRoute,
                         ::testing::Values(builders::System::kWindows, builders::System::kLinux));

TEST_P(FrameRoute, RunsFromTheThreadThroughTheGpuToTheFlip) {
  const View view = ViewOfFrame(trace, 19);  // The first picture ends no frame.
  const Layer overlay = Paint(view).layers.back();
  const auto arrives = [&](LaneKind kind, Time ts) {
    const Box lane = PlaceOf(view, kind).box;
    return std::ranges::any_of(overlay.polygons, [&](const Polygon& arrow) {
      const Point tip = arrow.points.at(3);
      return lane.Contains(tip) && std::abs(tip.x - view.XOf(ts)) < 10;
    });
  };
  EXPECT_TRUE(arrives(LaneKind::kHardwareQueue, game.jobs[20].start));
  EXPECT_TRUE(arrives(LaneKind::kThread, game.jobs[20].end));
  EXPECT_TRUE(arrives(LaneKind::kFlipQueue, game.jobs[20].end));
}

TEST_P(FrameRoute, OutlinesTheCulpritInItsOwnLaneAndNamesIt) {
  for (const auto& [frame, kind, range, label] :
       {std::tuple(9, LaneKind::kThread, game.updates[10], "CPU work · Main"),
        {19, LaneKind::kHardwareQueue, game.jobs[20], "GPU work · Main"}}) {
    const View view = ViewOfFrame(trace, frame);
    const std::vector<Box> sides = RedBoxesOf(Paint(view).layers.back());
    ASSERT_EQ(sides.size(), 4);
    EXPECT_NEAR(sides[2].right, view.XOf(range.start), 3);
    EXPECT_NEAR(sides[3].left, view.XOf(range.end), 3);
    EXPECT_NEAR(sides[2].middle(), PlaceOf(view, kind).box.middle(), 1);
    EXPECT_THAT(TextsOf(LayerOf(view, LaneKind::kPath)), Contains(AllOf(StartsWith("+"), EndsWith(label))));
  }
  EXPECT_THAT(RedBoxesOf(Paint(ViewOfFrame(trace, 5)).layers.back()), IsEmpty());
}

TEST_P(FrameRoute, ShowsOnlyItsLanesUntilALevelIsSet) {
  View view = ViewOfFrame(trace, 9);
  const auto kinds = [&] {
    std::vector<LaneKind> shown;
    for (const Placed& place : view.Arrange().placed) {
      if (place.lane != nullptr) shown.push_back(place.lane->kind);
    }
    return shown;
  };
  using enum LaneKind;
  EXPECT_THAT(kinds(), ElementsAre(kFrames, kPath, kHardwareQueue, kFlipQueue, kThread));
  view.SetLevel(1);
  EXPECT_THAT(kinds(), Contains(kIdle));
  view.SetChart(BuildFrameChart({}));
  EXPECT_THAT(kinds(), AllOf(Not(Contains(kPath)), Not(Contains(kFrames))));
}

TEST(FrameRouteOfManyHops, IsOneBoxUntilZoomedIn) {
  constexpr int kHops = 20'000;
  constexpr Duration kTurn = 10 * kUs;
  builders::Scenario scenario(2);
  scenario.threads[8] = {4, "Ping", "app"};
  scenario.threads[12] = {4, "Pong", "app"};
  for (int hop = 0; hop <= kHops; ++hop) {
    const uint32_t cpu = hop % 2;
    scenario.Run({hop * kTurn, (hop + 1) * kTurn}, cpu, cpu == 0 ? 8 : 12);
    if (hop < kHops)
      scenario.Add((hop + 1) * kTurn - kUs, cpu, builders::steps::Wake{cpu == 0 ? 12 : 8, 1 - cpu});
  }
  scenario.Zone({kUs, kHops * kTurn + 5 * kUs}, 0, "Frame");
  View view = ViewOfFrame(Import(scenario.ToEtl({})), 0, {"Frame"});
  const Layer overlay = Paint(view).layers.back();
  EXPECT_THAT(overlay.polygons, IsEmpty());
  EXPECT_LT(overlay.rects.size(), view.plot().width());
  EXPECT_THAT(TextsOf(overlay), ElementsAre("20,001 hops"));
  view.Show({100 * kTurn, 110 * kTurn});
  EXPECT_EQ(Paint(view).layers.back().polygons.size(), 10);
}

TEST(FrameRouteOnACrowdedCore, StaysOnTheThreadThatWaitedAndMarksItsWorkOnce) {
  // Frames take 1 ms, but the eleventh needs 40 turns of 1 ms, after each of which a stranger has 3 ms.
  builders::Scenario scenario(1);
  scenario.threads[8] = {4, "Main", "app"};
  for (int32_t tid = 100; tid < 120; ++tid) scenario.threads[tid] = {tid, "Stranger", "stranger"};
  Time now = kMs;
  TimeRange late;
  for (int frame = 0; frame < 20; ++frame, now += kMs) {
    const Time start = now;
    for (int turn = 0; frame == 10 && turn < 40; ++turn, now += 4 * kMs) {
      scenario.Run({now, now + kMs}, 0, 8, {}, builders::Leave::kPreempted);
      scenario.Run({now + kMs, now + 4 * kMs}, 0, turn % 2 == 0 ? 100 : 100 + turn / 2);
    }
    scenario.Run({now, now + kMs}, 0, 8, {}, builders::Leave::kPreempted);
    scenario.Zone({start + kUs, now + kMs - kUs}, 0, "Frame");
    if (frame == 10) late = {start, now + kMs};
  }
  const View view = ViewOfFrame(Import(scenario.ToEtl({})), 10, {"Frame"});
  const Layer overlay = Paint(view).layers.back();
  const std::vector<Box> sides = RedBoxesOf(overlay);
  ASSERT_EQ(sides.size(), 4);
  EXPECT_NEAR(sides[2].right, view.XOf(late.start), 8);
  EXPECT_NEAR(sides[3].left, view.XOf(late.end), 8);
  EXPECT_THAT(TextsOf(overlay), IsEmpty());  // No box of hops.
  std::vector<int32_t> tids;
  for (const LaneKey& lane : view.followed_path()->route.lanes)
    tids.push_back(view.trace().TidOf(static_cast<ThreadId>(lane.second)));
  EXPECT_THAT(tids, ElementsAre(8, 100));
}

TEST(FrameChart, IsHeadedByWhatItsFramesAreToTheUser) {
  EXPECT_EQ(BuildFrameChart({.streams = {{.unit = Unit::kRequest}}})->area.title, "Requests");
}

TEST(FramePicture, FailsOnAFrameOrZoneThatIsNotThere) {
  const TracePtr trace = Import(FrameLoop().Play().ToEtl({}));
  EXPECT_THAT(DrawPicture(trace, {{.frame = 39}, 800}).error().message, HasSubstr("the last frame is 38"));
  EXPECT_THAT(DrawPicture(trace, {{.frames = {"Absent"}}, 800}).error().message, HasSubstr("Absent"));
}

}  // namespace
}  // namespace stallscope::timeline
