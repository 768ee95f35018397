// What a view opens on, and the strips above and below it.
#include "timeline/opening.h"

#include "builders/frame_loop.h"
#include "support/traces.h"
#include "timeline/footer.h"
#include "timeline/overview_strip.h"
#include "timeline/picture.h"

namespace stallscope::timeline {
namespace {

using namespace stallscope::testing;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::IsSupersetOf;
using ::testing::UnorderedElementsAre;

// As large as it is in a window of 1280 by 720.
View Opened(const TracePtr& trace) {
  View view(BuildTimeline(trace));
  view.Resize(1266, 286);
  const Explanation explanation = Explain(*trace, *FindFrames(*trace, {}));
  view.SetChart(BuildFrameChart(explanation.frames));
  view.SetOpening(ChooseOpening(view.timeline(), explanation));
  return view;
}

// From the top.
std::vector<int32_t> TidsShown(const View& view, float above = 1e9) {
  std::vector<int32_t> tids;
  for (const Placed& place : view.Arrange().placed) {
    if (place.lane != nullptr && place.lane->kind == LaneKind::kThread && place.box.bottom <= above)
      tids.push_back(view.trace().TidOf(static_cast<ThreadId>(place.lane->id)));
  }
  return tids;
}

std::vector<std::string> FooterTextsOf(const View& view) {
  std::vector<std::string> texts;
  for (const FooterText& text : FooterOf(view)) texts.push_back(text.text);
  return texts;
}

// A shell runs `first` for 300 ms, then `second` for 500 ms, and `aside` for a moment. A stranger is busier
// than any of them.
TracePtr CommandAmongStrangers() {
  using builders::steps::Create;
  using builders::steps::Wake;
  builders::Scenario scenario(4);
  scenario.threads[10] = {10, "sh", "sh"};
  scenario.threads[11] = {11, "first", "first"};
  scenario.threads[12] = {12, "second", "second"};
  scenario.threads[13] = {13, "aside", "aside"};
  scenario.threads[50] = {50, "stranger", "stranger"};
  scenario.Run({0, 900 * kMs}, 3, 50);
  scenario.Add(kMs - kUs, 3, Create{10, 0});
  scenario.Run({kMs, 3 * kMs}, 0, 10);
  scenario.Add(2 * kMs, 0, Create{11, 1});
  scenario.Add(2 * kMs + kUs, 0, Create{13, 2});
  scenario.Run({3 * kMs, 4 * kMs}, 2, 13, {}, builders::Leave::kExits);
  scenario.Run({3 * kMs, 303 * kMs}, 1, 11, {}, builders::Leave::kExits);
  scenario.Add(303 * kMs - kUs, 1, Wake{10, 0});
  scenario.Run({303 * kMs, 305 * kMs}, 0, 10);
  scenario.Add(304 * kMs, 0, Create{12, 1});
  scenario.Run({305 * kMs, 805 * kMs}, 1, 12, {}, builders::Leave::kExits);
  scenario.Add(805 * kMs - kUs, 1, Wake{10, 0});
  scenario.Run({805 * kMs, 806 * kMs}, 0, 10, {}, builders::Leave::kExits);
  const auto trace = std::const_pointer_cast<Trace>(Import(scenario.ToTraceDat({})));
  trace->info.target_pid = 10;
  return trace;
}

TEST(Opening, OfACommandHasItsProcessesInTheOrderOfItsPathAndNoStranger) {
  View view = Opened(CommandAmongStrangers());
  EXPECT_THAT(TidsShown(view, view.height()), ElementsAre(11, 12, 10, 13));
  EXPECT_THAT(FooterTextsOf(view), IsSupersetOf({"1 of 5 threads is hidden.", "Show all"}));
  ASSERT_NE(view.followed_path(), nullptr);
  EXPECT_EQ(view.followed_path()->area.title, "Critical path of sh");
  EXPECT_EQ(view.followed_path()->area.lanes.front().label, "sh");
  const Layout layout = view.Arrange();
  const Box second = layout.FindThread(*view.trace().FindThread(12, 400 * kMs))->box;
  EXPECT_LT(second.top, layout.Find({LaneKind::kIdle, 0})->box.top);
  const Layer overlay = Paint(view).layers.back();
  EXPECT_TRUE(std::ranges::any_of(overlay.polygons, [&](const Polygon& arrow) {
    return second.Contains(arrow.points.at(3)) && std::abs(arrow.points.at(3).x - view.XOf(305 * kMs)) < 3;
  }));

  // The largest share has the first colour.
  const Layer overview = PaintOverview(view).layers.front();
  const auto largest = std::ranges::find(overview.rects, SeriesColor(0), &Rect::color);
  ASSERT_NE(largest, overview.rects.end());
  EXPECT_NEAR(largest->box.left, view.XOf(305 * kMs), 2);
  EXPECT_NEAR(largest->box.right, view.XOf(805 * kMs), 2);

  view.SetLevel(kHighestLevel);
  EXPECT_THAT(TidsShown(view), ElementsAre(11, 12, 10, 13, 50));
  EXPECT_THAT(FooterTextsOf(view),
              IsSupersetOf({"No thread is hidden.", "Show only the threads that matter"}));
  view.ShowShortList();
  view.LeavePath();
  EXPECT_THAT(TidsShown(view), ElementsAre(11, 12, 10, 13));
  EXPECT_NE(view.followed_path(), nullptr);
  view.SetLevel(view.level() + 1);
  EXPECT_EQ(TidsShown(view).size(), 5);
}

TEST(Opening, KeepsALevelThatWasSetAndGainsALaneThatIsAskedFor) {
  const TracePtr trace = CommandAmongStrangers();
  View view = Opened(trace);
  const auto opening = std::make_shared<Opening>(*view.opening());
  const LaneKey stranger{LaneKind::kThread, Index(*trace->FindThread(50, 0))};
  for (const Area& area : view.timeline().areas) {
    if (!area.lanes.empty() && LaneKey{area.lanes[0].kind, area.lanes[0].id} == stranger)
      view.BringIntoView(area, area.lanes.data());
  }
  EXPECT_TRUE(view.shows_opening());
  EXPECT_THAT(TidsShown(view), Contains(50));
  view.SetLevel(1);
  view.SetOpening(opening);
  EXPECT_THAT(TidsShown(view), ElementsAre());
  EXPECT_THAT(FooterTextsOf(view), Contains("5 of 5 threads are hidden at level 1."));
}

TEST(Opening, OfAGameIsItsThreadAndItsContext) {
  builders::Scenario scenario = builders::FrameLoop{.extra_cpu = {{10, 20 * kMs}}}.Play();
  const uint32_t cpu = scenario.cpus++;
  for (int32_t tid = 500; tid < 540; ++tid) {
    scenario.threads[tid] = {500, "Quiet", "daemon"};
    scenario.Run({tid * kMs, tid * kMs + kUs}, cpu, tid);
  }
  const View view = Opened(Import(scenario.ToEtl({})));
  EXPECT_THAT(TidsShown(view), ElementsAre(builders::FrameLoop::kTid));
  const Layout layout = view.Arrange();
  const auto first = std::ranges::find_if(
      layout.placed, [](const Placed& place) { return place.scrolls && place.lane != nullptr; });
  EXPECT_EQ(first->lane->kind, LaneKind::kContext);
}

// The main thread is blocked for 400 ms, for all of which a worker runs.
TracePtr BlockedByAWorker() {
  builders::Scenario scenario(2);
  scenario.threads[40] = {40, "Main", "app"};
  scenario.threads[8] = {40, "Worker", "app"};
  scenario.threads[12] = {40, "Quiet", "app"};
  scenario.Run({0, kMs}, 1, 12);
  scenario.Run({300 * kMs, 301 * kMs}, 0, 40);
  scenario.Run({301 * kMs, 701 * kMs}, 1, 8);
  scenario.Add(701 * kMs - kUs, 1, builders::steps::Wake{40, 0});
  scenario.Run({701 * kMs, 702 * kMs}, 0, 40);
  scenario.Run({999 * kMs, 1000 * kMs}, 1, 12);
  return Import(scenario.ToEtl({}));
}

TEST(Opening, OfAStallHasWhoWaitedAndWhoRanAndItsPathIsFollowed) {
  View view = Opened(BlockedByAWorker());
  EXPECT_THAT(TidsShown(view), UnorderedElementsAre(40, 8));
  EXPECT_EQ(HitOverview(view, {view.XOf(200 * kMs), 8}).stall, std::nullopt);
  ASSERT_TRUE(HitOverview(view, {view.XOf(500 * kMs), 8}).stall);
  const Stalls& stalls = *view.opening()->stalls;
  ASSERT_EQ(view.trace().TidOf(stalls.explained.frames.all.at(0).thread), 40);
  view.SetLevel(kHighestLevel);
  view.FollowPath(BuildStallPath(view.trace(), stalls, 0));
  EXPECT_THAT(TidsShown(view), ElementsAre(40, 8));
  EXPECT_THAT(FooterTextsOf(view), Contains("Only the path's lanes are shown. 1 of 3 threads is hidden."));
  EXPECT_EQ(Paint(view).layers.back().polygons.size(), 2);  // To the worker, and back.
  view.LeavePath();
  EXPECT_EQ(TidsShown(view).size(), 3);
}

TEST(Opening, FillsBlankRoomWithTheNextBusiestThreadsButWithNoStrangerToATarget) {
  builders::Scenario scenario(2);
  for (int32_t tid = 100; tid < 130; ++tid) {
    scenario.threads[tid] = {tid, "Daemon", "daemon"};
    scenario.Run({tid * kMs, tid * kMs + (tid == 100 ? 900 : 130 - tid) * kUs}, 0, tid);
  }
  View view = Opened(Import(scenario.ToEtl({})));
  EXPECT_THAT(TidsShown(view), ElementsAre(100));
  for (const float height : {600.0F, 286.0F}) {
    view.Resize(1266, height);
    view.FillBlankRoom();
    const float bottom = view.Arrange().placed.back().box.bottom;
    EXPECT_TRUE(bottom <= height && bottom > height - 24) << bottom;
    EXPECT_EQ(std::ranges::max(TidsShown(view)), 99 + std::ssize(TidsShown(view)));
  }
  View command = Opened(CommandAmongStrangers());
  command.Resize(1266, 900);
  command.FillBlankRoom();
  EXPECT_THAT(TidsShown(command), ElementsAre(11, 12, 10, 13));
}

TEST(Opening, LeavesOutTheZoneInWhichAProfilerNotesItsOwnTime) {
  const View view = Opened(Import(std::string(R"([
      {"ph":"X","name":"PyTorch Profiler","pid":1,"tid":1,"ts":0,"dur":1000},
      {"ph":"X","name":"Load","pid":2,"tid":2,"ts":100,"dur":20},
      {"ph":"X","name":"Save","pid":2,"tid":2,"ts":200,"dur":20}])")));
  EXPECT_THAT(TidsShown(view), ElementsAre(2));
}

TEST(Opening, DoesNotTakeOneZoneThroughoutForTheBusiestThread) {
  View view(BuildTimeline(Import(std::string(R"([
      {"ph":"X","name":"Session","pid":1,"tid":1,"ts":0,"dur":1000},
      {"ph":"X","name":"Load","pid":2,"tid":2,"ts":100,"dur":20}])"))));
  view.SetOpening(ChooseOpening(view.timeline(), {}));
  view.ShowOpening();
  EXPECT_THAT(TidsShown(view), ElementsAre(2));
}

TEST(Opening, OfAPictureIsExplainedOnlyWithoutALevel) {
  const auto has_stalls = [](std::optional<int> level) {
    const Layer overview = DrawPicture(BlockedByAWorker(), {{.level = level}, 1266})->layers.front();
    return std::ranges::any_of(overview.texts,
                               [](const Text& text) { return text.text.starts_with("Stalls"); });
  };
  EXPECT_TRUE(has_stalls(std::nullopt));
  EXPECT_FALSE(has_stalls(5));
}

TEST(OverviewStrip, ShowsTheRangeAndADragMovesResizesOrChoosesIt) {
  View view = Opened(BlockedByAWorker());
  const Axis whole = AxisOf(view);
  EXPECT_THAT(PaintOverview(view).layers.back().rects, ElementsAre());
  const TimeRange shown{200 * kMs, 400 * kMs};
  view.Show(shown);
  const Box window = PaintOverview(view).layers.back().rects.at(0).box;
  EXPECT_NEAR(window.left, whole.XOf(shown.start), 1);
  EXPECT_NEAR(window.right, whole.XOf(shown.end), 1);
  const auto drag = [&](Time from, Time to) {
    const TimeRange range = DraggedRange(HitOverview(view, {whole.XOf(from), 30}), shown, to);
    return std::pair((range.start + kMs / 2) / kMs, (range.end + kMs / 2) / kMs);
  };
  using ::testing::Pair;
  EXPECT_THAT(drag(300 * kMs, 350 * kMs), Pair(250, 450));
  EXPECT_THAT(drag(200 * kMs, 100 * kMs), Pair(100, 400));
  EXPECT_THAT(drag(400 * kMs, 600 * kMs), Pair(200, 600));
  EXPECT_THAT(drag(900 * kMs, 800 * kMs), Pair(800, 900));
  EXPECT_EQ(HitOverview(view, {view.width() - 20, kOverviewHeight - 8}).part, OverviewHit::Part::kShowAll);
}

TEST(Opening, OfRealCapturesHasTheAnswerInViewAt720Pixels) {
  SKIP_WITHOUT_SHARED_FILES();
  const View hang = Opened(Open({SharedPath("traces/etl/powerpoint-cswitch-win7.etl").string()}));
  EXPECT_THAT(TidsShown(hang, hang.height()), IsSupersetOf({5984, 3308}));
  const View game = Opened(Open({SharedPath("traces/etl/steamvr-gpu-win10.etl").string()}));
  EXPECT_THAT(TidsShown(game, game.height()), Contains(9900));
  const View page = Opened(Open({SharedPath("field/chrome-page-loads.pftrace").string()}));
  EXPECT_EQ(TidsShown(page).at(0), 17607);  // CrRendererMain, which has the long tasks.
}

}  // namespace
}  // namespace stallscope::timeline
