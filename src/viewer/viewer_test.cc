// Drives the real window, offscreen.
#include <QApplication>
#include <QMenu>
#include <QTest>
#include <QToolTip>

#include "demo.h"
#include "support/traces.h"
#include "viewer/appearance.h"
#include "viewer/main_window.h"

namespace stallscope::viewer {
namespace {

using namespace stallscope::testing;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using timeline::Item;

class Viewer : public ::testing::Test {
 protected:
  Viewer() {
    static const QApplication* const application = [] {
      qputenv("QT_QPA_PLATFORM", "offscreen");
      static int count = 1;
      static char name[] = "viewer_test";
      static char* words[] = {name};
      return new QApplication(count, words);
    }();
    application->setOrganizationName("stallscope-test");
    QSettings::setPath(QSettings::NativeFormat, QSettings::UserScope,
                       QString::fromStdString(scratch.PathOf("settings")));
    SetUpAppearance();
    window.emplace();
  }

  void Open(const builders::Scenario& scenario, const timeline::ViewRequest& request = {}) {
    window->show();
    window->Open({scratch.Write("demo.etl", scenario.ToEtl({}))}, request);
    ASSERT_TRUE(QTest::qWaitFor([&] { return window->timeline().view() != nullptr; }, 60'000));
    window->activateWindow();
    ASSERT_TRUE(QTest::qWaitForWindowActive(&*window));
  }

  timeline::View& View() { return *window->timeline().view(); }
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

  ScratchFolder scratch;
  std::optional<MainWindow> window;
};

TEST_F(Viewer, ShowsTheTitleAndTheEightStatusFields) {
  Open(demo::MakeDemo(), {.from = 100 * kMs, .to = 200 * kMs, .level = 2});
  EXPECT_EQ(window->windowTitle().toStdString(),
            "demo.etl — start 0.100000000 s, length 100.0 ms — Stallscope");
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
  EXPECT_EQ(View().paths().front()->area.title, "Critical path MainLoop");
  EXPECT_THAT(window->findChild<QTextBrowser*>()->toPlainText().toStdString(),
              HasSubstr("separate cores would help"));
  EXPECT_THAT(TooltipAt(PointAt(demo::kStallStart + 10 * kMs, Item::kSegment)),
              AllOf(HasSubstr("CPU 4"), HasSubstr("Worker (priority 8)"), HasSubstr("WorkerH1 (priority 8)"),
                    HasSubstr("TaskWrapper"), HasSubstr("Loader had readied")));

  // The arrow starts on AppMain's lane, where it readied Loader.
  const Time readied = demo::kStallStart + demo::kLoaderReadied;
  const auto is_red_at_the_start = [&] {
    return Canvas()->grab().toImage().pixel(PointAt(readied, Item::kRun, "AppMain")) ==
           timeline::ThemeFor(false).alert;
  };
  EXPECT_FALSE(is_red_at_the_start());
  QTest::mouseClick(Canvas(), Qt::LeftButton, {}, PointAt(readied, Item::kLink));
  EXPECT_TRUE(is_red_at_the_start());
  EXPECT_THAT(TooltipAt(PointAt(readied, Item::kLink)), HasSubstr("AppMain readied Loader"));
}

TEST_F(Viewer, KeepsMarkupInNamesAsTextAndShowsLoss) {
  builders::Scenario scenario = demo::MakeDemo();
  scenario.threads[demo::kLoader].name = "<b>&amp;</b>";
  scenario.Add(50 * kMs, 0, builders::steps::Lose{3});
  Open(scenario, {.zone = "MainLoop"});
  EXPECT_THAT(TooltipAt(PointAt(demo::kStallStart + 5 * kMs, Item::kSegment)), HasSubstr("<b>&amp;</b>"));
  EXPECT_THAT(window->findChild<QTextBrowser*>()->toPlainText().toStdString(),
              AllOf(HasSubstr("<b>&amp;</b>"), HasSubstr("3 lost events")));
  EXPECT_EQ(StatusFields()[2], "Lost events: 3");
}

TEST_F(Viewer, SaysWhyAFileCannotBeOpened) {
  window->Open({scratch.Write("notes.txt", "some notes")});
  EXPECT_TRUE(QTest::qWaitFor(
      [&] { return window->findChild<QLabel*>("message")->text().contains("notes.txt: not a Windows ETL"); },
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
