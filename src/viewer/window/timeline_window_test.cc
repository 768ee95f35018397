// The mouse on the timeline, its overview and its footer.
#include "builders/frame_loop.h"
#include "support/window.h"
#include "timeline/footer.h"
#include "timeline/overview_strip.h"

namespace stallscope::viewer {
namespace {

using namespace stallscope::testing;

class TimelineMouse : public WindowTest {
 protected:
  TimelineMouse() {
    window->resize(1280, 700);
    OpenFile(scratch.Write("game.etl", game.Play().ToEtl({})));
  }

  QWidget* Lanes() { return window->timeline().viewport(); }
  QWidget* Strip(const char* name) { return window->timeline().findChild<QWidget*>(name); }
  QPoint OnThread(Time ts) {
    const ThreadId thread = *View().trace().FindThread(builders::FrameLoop::kTid, ts);
    const timeline::Box runs = View().Arrange().FindThread(thread)->BoxOf({timeline::Item::kRun});
    return QPointF(View().XOf(ts), runs.middle()).toPoint();
  }
  static void Drag(QWidget* widget, QPoint from, QPoint to) {
    QTest::mousePress(widget, Qt::LeftButton, {}, from);
    QMouseEvent move(QEvent::MouseMove, to, widget->mapToGlobal(to), Qt::NoButton, Qt::LeftButton, {});
    QCoreApplication::sendEvent(widget, &move);
    QTest::mouseRelease(widget, Qt::LeftButton, {}, to);
  }
  void ClickFooter(timeline::FooterText::Link link) {
    const std::vector<timeline::FooterText> texts = timeline::FooterOf(View(), Rasterizer().metrics());
    const auto text = std::ranges::find(texts, link, &timeline::FooterText::link);
    ASSERT_NE(text, texts.end());
    QTest::mouseClick(Strip("footer"), Qt::LeftButton, {},
                      QPointF(text->box.left + 9, text->box.middle()).toPoint());
  }

  builders::FrameLoop game{.extra_cpu = {{10, 20 * kMs}}};
};

TEST_F(TimelineMouse, ARightClickKeepsTheSelectionAndItsMenuClearsIt) {
  QTest::mouseClick(Lanes(), Qt::LeftButton, {}, OnThread(game.jobs[5].end + 4 * kMs));
  ASSERT_EQ(View().selected().value().item, timeline::Item::kWait);
  Drag(Lanes(), OnThread(game.shown[20]), OnThread(game.shown[30]));
  const std::optional<TimeRange> range = View().selected_range;
  ASSERT_TRUE(range);
  QTest::mouseClick(Lanes(), Qt::RightButton, {}, OnThread(game.shown[25]));
  EXPECT_EQ(View().selected_range, range);
  EXPECT_TRUE(View().selected());
  Choose("Clear the Selection");
  EXPECT_FALSE(View().selected_range);
}

TEST_F(TimelineMouse, TheOverviewChoosesARangeOrAFrameAndTheFooterShowsWhatIsHidden) {
  QWidget* overview = Strip("overview");
  const timeline::Axis whole = timeline::AxisOf(View());
  const auto at = [&](Time ts) { return QPointF(whole.XOf(ts), 35).toPoint(); };
  Drag(overview, at(game.shown[20]), at(game.shown[30]));
  EXPECT_LT(std::abs(View().range().start - game.shown[20]), kMs);
  EXPECT_LT(std::abs(View().range().end - game.shown[30]), kMs);
  QTest::mouseClick(overview, Qt::LeftButton, {}, at(game.updates[10].start + 10 * kMs));
  Settle();
  ASSERT_TRUE(View().is_focused());
  EXPECT_EQ(View().followed_path()->path.target.frame, 9);  // The first picture ends no frame.

  const auto has_cpus = [&] { return View().Arrange().Find({timeline::LaneKind::kIdle, 0}) != nullptr; };
  ClickFooter(timeline::FooterText::Link::kAllThreads);
  EXPECT_TRUE(has_cpus());
  ClickFooter(timeline::FooterText::Link::kShortList);
  EXPECT_FALSE(has_cpus());
}

}  // namespace
}  // namespace stallscope::viewer
