// Drives the real window, offscreen.
#include <QApplication>
#include <QMenu>
#include <QTest>
#include <QToolTip>

#include "builders/frame_loop.h"
#include "demo.h"
#include "support/details_pane.h"
#include "support/made_recording.h"
#include "support/window.h"
#include "timeline/paint.h"

namespace stallscope::viewer {
namespace {

using namespace stallscope::testing;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using timeline::Item;

class Viewer : public WindowTest {
 protected:
  void Open(const builders::Scenario& scenario, const timeline::ViewRequest& request = {}) {
    OpenFile(scratch.Write("demo.etl", scenario.ToEtl({})), request);
  }

  void AwaitFrame(size_t number) {
    ASSERT_TRUE(QTest::qWaitFor(
        [&] {
          return View().followed_path() != nullptr && View().followed_path()->path.target.frame == number;
        },
        60'000));
  }

  // Of the labels with this name that are not hidden.
  std::vector<std::string> Texts(const char* name) {
    std::vector<std::string> texts;
    QApplication::processEvents();
    for (const QLabel* label : window->findChildren<QLabel*>(name)) {
      if (label->isVisible()) texts.push_back(label->text().toStdString());
    }
    return texts;
  }

  void TypeBudget(const char* text) {
    auto* budget = window->findChild<QLineEdit*>("budget");
    budget->selectAll();
    QTest::keyClicks(budget, text);
    QTest::keyClick(budget, Qt::Key_Return);
  }

  QWidget* Canvas() { return window->timeline().viewport(); }
  void Press(Qt::Key key, Qt::KeyboardModifiers modifiers = {}) {
    QTest::keyClick(&window->timeline(), key, modifiers);
  }

  // The first lane that has such items and whose label holds `label`.
  QPoint PointAt(Time ts, Item item, std::string_view label = {}) {
    for (const timeline::Placed& place : View().Arrange().placed) {
      if (place.lane == nullptr || place.lane->label.find(label) == std::string::npos ||
          place.lane->TrackOf(item).empty())
        continue;
      return {qRound(View().XOf(ts)), qRound(place.BoxOf({item}).middle())};
    }
    throw std::runtime_error("no such lane");
  }

  std::vector<std::string> StatusFields() {
    std::vector<std::string> texts;
    for (const QLabel* label : window->findChildren<QLabel*>("field"))
      texts.push_back(label->text().toStdString());
    return texts;
  }

  std::string TooltipAt(QPoint point) {
    QHelpEvent help(QEvent::ToolTip, point, Canvas()->mapToGlobal(point));
    QApplication::sendEvent(Canvas(), &help);
    QTextDocument document;
    document.setHtml(QToolTip::text());
    return document.toPlainText().toStdString();
  }
};

TEST_F(Viewer, ShowsTheTitleAndTheEightStatusFields) {
  Open(demo::MakeDemo(), {.from = 100 * kMs, .to = 200 * kMs, .level = 2});
  EXPECT_EQ(window->windowTitle().toStdString(), "demo.etl — start 0.1000 s, length 100.0 ms — Stallscope");
  const QPoint from = PointAt(125 * kMs, Item::kIdle);
  const QPoint to = PointAt(175 * kMs, Item::kIdle);
  QTest::mousePress(Canvas(), Qt::LeftButton, {}, from);
  QTest::mouseMove(Canvas(), to);
  QTest::mouseRelease(Canvas(), Qt::LeftButton, {}, to);
  EXPECT_NEAR(View().selected_range->length(), 50 * kMs, 200 * kUs);
  EXPECT_THAT(StatusFields(), ElementsAre("Windows build 19045", "CPUs: 6", "Lost events: 0",
                                          "Lost buffers: 0", "Pointer size: 8", "Level: 2", "Mouse: –",
                                          "Selection: " + FormatDuration(View().selected_range->length())));
  Press(Qt::Key_Z, Qt::ControlModifier);
  EXPECT_EQ(View().range(), View().selected_range);
  Press(Qt::Key_Escape);
  EXPECT_FALSE(View().selected_range);
  Press(Qt::Key_Escape);
  EXPECT_EQ(View().range(), View().trace().info.range);
}

TEST_F(Viewer, MovesByGpuViewsKeysAndByWheelAndDrag) {
  Open(demo::MakeDemo(), {.from = 100 * kMs, .to = 200 * kMs});
  const auto after = [&](Qt::Key key, Qt::KeyboardModifiers modifiers = {}) {
    Press(key, modifiers);
    return std::pair(View().range().start / kUs, View().range().end / kUs);
  };
  using Range = std::pair<Time, Time>;
  EXPECT_EQ(after(Qt::Key_A), Range(125'000, 175'000));
  EXPECT_EQ(after(Qt::Key_Z), Range(100'000, 200'000));
  EXPECT_EQ(after(Qt::Key_S), Range(147'500, 152'500));
  EXPECT_EQ(after(Qt::Key_X), Range(100'000, 200'000));
  EXPECT_EQ(after(Qt::Key_Right), Range(110'000, 210'000));
  EXPECT_EQ(after(Qt::Key_Left, Qt::ControlModifier), Range(60'000, 160'000));

  const QPoint point = PointAt(80 * kMs, Item::kIdle);
  QWheelEvent wheel(point, point, {}, {0, 240}, {}, {}, Qt::NoScrollPhase, false);
  QApplication::sendEvent(Canvas(), &wheel);
  EXPECT_LT(View().range().length(), 60 * kMs);
  EXPECT_NEAR(View().XOf(80 * kMs), point.x(), 1.5);
  QTest::mousePress(Canvas(), Qt::MiddleButton, {}, point);
  QTest::mouseMove(Canvas(), point + QPoint(100, 0));
  QTest::mouseRelease(Canvas(), Qt::MiddleButton, {}, point + QPoint(100, 0));
  EXPECT_NEAR(View().XOf(80 * kMs), point.x() + 100, 1.5);

  EXPECT_EQ(after(Qt::Key_H, Qt::ControlModifier).first, 0);
  std::vector<int> levels;
  for (const Qt::Key key : {Qt::Key_3, Qt::Key_Plus, Qt::Key_Minus, Qt::Key_6, Qt::Key_P}) {
    Press(key, key == Qt::Key_P ? Qt::ControlModifier : Qt::NoModifier);
    levels.push_back(View().level());
  }
  EXPECT_THAT(levels, ElementsAre(3, 4, 3, 6, 1));
  Press(Qt::Key_F8);
  EXPECT_EQ(View().vsync_lines.size(), 1);
  Press(Qt::Key_6);
  window->resize(900, 400);
  QApplication::processEvents();
  Press(Qt::Key_PageDown);
  EXPECT_GT(View().scroll(), 0);
}

TEST_F(Viewer, FollowsThePixExampleFromRightClickToArrowAndTooltip) {
  Open(demo::MakeDemo(), {.from = 198 * kMs, .to = 228 * kMs});
  QTest::mouseClick(Canvas(), Qt::RightButton, {},
                    PointAt(demo::kStallStart + 10 * kMs, Item::kZone, "AppMain"));
  auto* menu = window->timeline().findChild<QMenu*>();
  ASSERT_EQ(menu->actions().front()->text().toStdString(), "Calculate Critical Path for MainLoop");
  menu->actions().front()->trigger();
  menu->close();
  ASSERT_TRUE(QTest::qWaitFor([&] { return !View().paths().empty(); }, 60'000));
  QApplication::processEvents();
  EXPECT_EQ(View().paths().front()->area.title, "Critical path of MainLoop");
  EXPECT_THAT(DetailsIn(*window), HasSubstr("separate cores would help"));
  EXPECT_THAT(TooltipAt(PointAt(demo::kStallStart + 10 * kMs, Item::kSegment)),
              AllOf(HasSubstr("CPU 4"), HasSubstr("Worker (priority 8)"), HasSubstr("WorkerH1 (priority 8)"),
                    HasSubstr("TaskWrapper"), HasSubstr("Loader had woken")));

  const Time in_loader = demo::kStallStart + (demo::kLoaderReadied + demo::kWorkersReadied) / 2;
  EXPECT_THAT(TooltipAt(PointAt(in_loader, Item::kSegmentThread)),
              AllOf(HasSubstr("Loader (4208) on the path"), HasSubstr("3.980 ms")));

  // The arrow starts on AppMain's lane, where it woke Loader.
  const Time readied = demo::kStallStart + demo::kLoaderReadied;
  const auto has_arrow_at_the_start = [&] {
    return Canvas()->grab().toImage().pixel(PointAt(readied, Item::kRun, "AppMain")) ==
           timeline::ThemeFor(false).picked;
  };
  EXPECT_FALSE(has_arrow_at_the_start());
  QTest::mouseClick(Canvas(), Qt::LeftButton, {}, PointAt(readied, Item::kLink));
  EXPECT_TRUE(has_arrow_at_the_start());
  EXPECT_THAT(TooltipAt(PointAt(readied, Item::kLink)), HasSubstr("AppMain woke Loader"));

  // A step's number leads to its stretch of the timeline.
  ClickLinkIn(*window, "2.");
  EXPECT_TRUE(View().range().Contains(demo::kStallStart + demo::kLoaderReadied + kMs));
  EXPECT_LT(View().range().length(), 2 * (demo::kWorkersReadied - demo::kLoaderReadied));
}

using PixCriticalPathSeed = Viewer;

// A real kernel ran Stall of tests/record/workload.cc, which gives the lengths.
TEST_F(PixCriticalPathSeed, FillsTheStallAndSaysWhyEachThreadRan) {
  OpenFile(scratch.Write("stall.dat", FrozenRecording("v1-stall.dat")));
  const TimeRange loop = FindZoneTarget(View().trace(), "MainLoop", 2)->range;
  workspace().Change([](timeline::View& view) { view.RemovePath(*view.followed_path()); });  // The command's.
  Press(Qt::Key_F9);
  workspace().Change([&](timeline::View& view) { view.Show({loop.start - kMs, loop.end + kMs}); });
  Press(Qt::Key_4);
  QTest::mouseClick(Canvas(), Qt::RightButton, {}, PointAt(loop.start + 10 * kMs, Item::kZone, "AppMain"));
  Choose("Calculate Critical Path for MainLoop");
  EXPECT_EQ(View().paths().back()->area.title, "Critical path of MainLoop");

  const auto at = [&](int milliseconds) {
    return TooltipAt(PointAt(loop.start + milliseconds * kMs, Item::kSegment));
  };
  EXPECT_THAT(at(1), AllOf(HasSubstr("Update"), HasSubstr("AppMain")));
  EXPECT_THAT(at(4), AllOf(HasSubstr("Load"), HasSubstr("Loader")));
  EXPECT_THAT(at(12),
              AllOf(HasSubstr("TaskWrapper"), HasSubstr("CPU 1"), HasSubstr("Worker (real-time priority 10)"),
                    HasSubstr("WorkerH1 (real-time priority 10)"), HasSubstr("Loader had woken")));
  EXPECT_THAT(at(22), AllOf(HasSubstr("DoneWorking"), HasSubstr("Worker")));
  EXPECT_THAT(at(29), AllOf(HasSubstr("Render"), HasSubstr("AppMain")));

  int labels = 0;  // On its thread and on the path, although sampling interrupts it each millisecond.
  for (const timeline::Layer& layer : timeline::Paint(View()).layers)
    labels += static_cast<int>(std::ranges::count(layer.texts, "DoneWorking", &timeline::Text::text));
  EXPECT_EQ(labels, 2);

  const std::vector<PathSegment>& segments = View().paths().front()->path.segments;
  const auto loader = std::ranges::find(segments, "Loader", [&](const PathSegment& segment) {
    return View().trace().ThreadName(segment.thread);
  });
  ASSERT_NE(loader, segments.end());
  const QPoint link = PointAt(loader->range.start, Item::kLink);
  Settle();
  EXPECT_THAT(DetailsIn(*window),
              ::testing::ContainsRegex("separate cores would help, by at most (11\\.9|12\\.)"));
  QTest::mouseClick(Canvas(), Qt::LeftButton, {}, link);
  Settle();
  Screenshot("stall");
  EXPECT_THAT(TooltipAt(link), HasSubstr("AppMain woke Loader"));
  EXPECT_THAT(DetailsIn(*window), ::testing::StartsWith("AppMain woke Loader"));
}

TEST_F(Viewer, KeepsMarkupInNamesAsTextAndShowsLoss) {
  builders::Scenario scenario = demo::MakeDemo();
  scenario.threads[demo::kLoader].name = "<b>&amp;</b>";
  scenario.Add(50 * kMs, 0, builders::steps::Lose{3});
  Open(scenario, {.zone = "MainLoop"});
  EXPECT_THAT(TooltipAt(PointAt(demo::kStallStart + 5 * kMs, Item::kSegment)), HasSubstr("<b>&amp;</b>"));
  EXPECT_THAT(DetailsIn(*window), HasSubstr("<b>&amp;</b>"));
  EXPECT_THAT(Texts("note"), ::testing::Contains(HasSubstr("3 lost events")));
  EXPECT_EQ(StatusFields()[2], "Lost events: 3");
}

TEST_F(Viewer, OpensWithFindingsAndStepsThroughTheirFrames) {
  builders::FrameLoop game{.extra_cpu = {{10, 20 * kMs}, {25, 40 * kMs}}, .extra_gpu = {{18, 20 * kMs}}};
  game.thread = "<b>Main</b>";
  Open(game.Play());
  EXPECT_THAT(Texts("headline"), ElementsAre(HasSubstr("3 of 39 frames")));
  EXPECT_THAT(Texts("kind"), ElementsAre("1. CPU work", "2. GPU work"));
  EXPECT_THAT(Texts("title"), ElementsAre(HasSubstr("2 frames were late"), HasSubstr("1 frame was late")));
  EXPECT_THAT(DetailsIn(*window), HasSubstr("<b>Main</b>"));
  for (const char* name : {"headline", "title"}) EXPECT_EQ(Find<QLabel>(name).textFormat(), Qt::PlainText);
  EXPECT_EQ(View().followed_path(), nullptr);

  // A frame runs from one flip to the next, so the game's second picture ends frame 0.
  auto* card = window->findChild<QFrame*>("finding");
  QTest::mouseClick(card, Qt::LeftButton);
  AwaitFrame(24);
  EXPECT_THAT(Texts("position"), ElementsAre("Frame 24 · 1 of 2"));
  EXPECT_TRUE(View().range().Contains(game.shown[24]) && View().range().Contains(game.shown[25]));
  EXPECT_LT(View().range().length(), 2 * (game.shown[25] - game.shown[24]));
  card->findChild<QToolButton*>("next")->click();
  AwaitFrame(9);
  Press(Qt::Key_N);
  AwaitFrame(17);
  EXPECT_THAT(Texts("position"), ElementsAre("Frame 17"));
  EXPECT_EQ(View().paths().size(), 1);

  Press(Qt::Key_Escape);
  EXPECT_EQ(View().followed_path(), nullptr);
  EXPECT_THAT(Texts("position"), IsEmpty());
  const QPoint bar = PointAt(game.shown[10] - 5 * kMs, Item::kFrame);
  EXPECT_THAT(TooltipAt(bar), HasSubstr("Frame 9: late"));
  QTest::mouseClick(Canvas(), Qt::LeftButton, {}, bar);
  AwaitFrame(9);
  EXPECT_THAT(Texts("position"), ElementsAre("Frame 9 · 2 of 2"));
}

TEST_F(Viewer, JudgesAgainByTheChosenZoneAndTheLatestBudget) {
  Open(builders::FrameLoop().Play(), {.frame = 3});
  EXPECT_THAT(Texts("headline"), ElementsAre(HasSubstr("None of")));
  AwaitFrame(3);

  auto* zone = window->findChild<QComboBox*>("frames");
  QTest::keyClick(zone, Qt::Key_Down);
  EXPECT_EQ(zone->currentText(), "Update");
  TypeBudget("9 ms");
  TypeBudget("2");
  Settle();
  EXPECT_THAT(Texts("headline"), ElementsAre(HasSubstr("40 frames")));
  EXPECT_EQ(View().chart()->area.lanes.front().detail, "budget 2.000 ms");
  EXPECT_EQ(View().followed_path(), nullptr);

  TypeBudget("soon");
  EXPECT_THAT(window->statusBar()->currentMessage().toStdString(), HasSubstr("as in 16.7 ms"));
  EXPECT_THAT(Texts("headline"), ElementsAre(HasSubstr("40 frames")));
}

TEST_F(Viewer, SaysWhyThereAreNoFrames) {
  Open(builders::FrameLoop().Play(), {.frames = {"Absent"}});
  EXPECT_THAT(Texts("headline"), ElementsAre(HasSubstr("Absent")));
  builders::Scenario scenario(1);
  scenario.threads[8] = {4, "Once", "app"};
  scenario.Run({0, kMs}, 0, 8);
  Open(scenario);
  EXPECT_THAT(Texts("headline"), ElementsAre(HasSubstr("no frames")));
  Press(Qt::Key_N);
  EXPECT_THAT(View().chart()->area.lanes, IsEmpty());
}

TEST_F(Viewer, StepsThroughStallsWhereThereAreNoFrames) {
  builders::Scenario scenario(1);
  scenario.threads[8] = {100, "Worker", "app"};
  scenario.Run({0, 300 * kMs}, 0, 8);
  scenario.Run({kSecond, kSecond + 200 * kMs}, 0, 8);
  Open(scenario);
  EXPECT_THAT(Texts("title"), ::testing::Contains(HasSubstr("Worker (thread 8) was busy 2 times")));
  for (const Duration length : {300 * kMs, 200 * kMs}) {
    Press(Qt::Key_N);
    EXPECT_TRUE(QTest::qWaitFor(
        [&] { return View().paths().size() == 1 && View().paths()[0]->path.target.range.length() == length; },
        60'000));
  }
}

TEST_F(Viewer, SaysWhyAFileCannotBeOpened) {
  window->Open({scratch.Write("notes.txt", "some notes")});
  EXPECT_TRUE(QTest::qWaitFor(
      [&] { return window->findChild<QLabel*>("message")->text().contains("notes.txt: not a trace"); },
      60'000));
}

TEST_F(Viewer, PaintsEdgesOnWholeDevicePixelsAtAnyScale) {
  const timeline::DrawList list{
      10, 10, {{{0, 0, 10, 10}, {{{0, 0, 10, 10}, 0xFFFFFFFF}, {{3, 0, 6, 10}, 0xFF000000}}}}};
  Rasterizer rasterizer;
  for (const auto& [scale, expected] :
       {std::pair(1.0F, "...###...."), {1.5F, ".....####......"}, {2.0F, "......######........"}}) {
    const QImage& image = rasterizer.Paint(list, scale);
    std::string row;
    for (int x = 0; x < image.width(); ++x)
      row += image.pixel(x, 5) == 0xFF000000 ? '#' : (image.pixel(x, 5) == 0xFFFFFFFF ? '.' : '?');
    EXPECT_EQ(row, expected);
  }
}

}  // namespace
}  // namespace stallscope::viewer
