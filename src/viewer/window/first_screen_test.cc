// The first screen as a whole: what it says and how it fits, the search, and opening a trace again.
#include <QApplication>
#include <QMessageBox>
#include <QScreen>
#include <QStatusBar>

#include "builders/frame_loop.h"
#include "demo.h"
#include "support/window.h"

namespace stallscope::viewer {
namespace {

using namespace stallscope::testing;
using ::testing::AllOf;
using ::testing::HasSubstr;
using timeline::Item;

class FirstScreen : public WindowTest {
 protected:
  FirstScreen() { window->resize(1280, 700); }

  std::string WriteGame(const builders::FrameLoop& played) {
    return scratch.Write("game.etl", builders::FrameLoop(played).Play().ToEtl({}));
  }
  void Restart() {
    window->close();
    window.emplace();
    window->ShowAsLeft();
  }
  void TypeInto(const char* name, const char* text) {
    Find<QLineEdit>(name).selectAll();
    QTest::keyClicks(&Find<QLineEdit>(name), text);
    QTest::keyClick(&Find<QLineEdit>(name), Qt::Key_Return);
    Settle();
  }

  QRect PlaceOf(const QWidget& widget) { return {widget.mapTo(&*window, QPoint()), widget.size()}; }
  // Of the labels that can be read without scrolling.
  std::string WordsInSight() {
    QStringList words;
    for (const QWidget* widget : window->findChildren<QWidget*>()) {
      if (!widget->isVisible() || widget->visibleRegion().boundingRect().height() < widget->height())
        continue;
      const auto* label = qobject_cast<const QLabel*>(widget);
      words += label != nullptr ? label->text() : widget->accessibleName();
    }
    return words.join('\n').toStdString();
  }
  bool IsInSight(int32_t tid) {
    const timeline::Layout layout = View().Arrange();
    const timeline::Placed* lane = layout.FindThread(*View().trace().FindThread(tid, View().range().start));
    return lane != nullptr && lane->box.top >= layout.scroll_top && lane->box.top + 20 <= View().height();
  }

  const builders::FrameLoop game{.extra_cpu = {{10, 20 * kMs}, {25, 40 * kMs}}};
};

TEST_F(FirstScreen, GivesThePlotMostOfTheWidthAndCoversItWithNoPane) {
  OpenFile(scratch.Write("demo.etl", demo::MakeDemo().ToEtl({})));
  for (const char* pane : {"Notes", "Event Listing", "Object Viewer", "Module Info"}) {
    Choose(pane);
    EXPECT_EQ(window->size(), QSize(1280, 700)) << pane;
    EXPECT_GE(View().plot().width(), 0.7 * 1280) << pane;
    EXPECT_GE(window->timeline().height(), 200) << pane;
    EXPECT_FALSE(PlaceOf(window->timeline()).intersects(PlaceOf(*workspace().dock().widget(1)))) << pane;
    EXPECT_EQ(std::ranges::count_if(QApplication::topLevelWidgets(), &QWidget::isVisible), 1) << pane;
  }
  const int before = window->timeline().height();
  Choose("Fold or Unfold the Panes");
  EXPECT_GT(window->timeline().height(), before + 200);
}

TEST_F(FirstScreen, FitsASmallScreenWithItsStatusBar) {
  window->resize(5000, 3000);
  window->ShowAsLeft();
  OpenFile(WriteGame(game));
  EXPECT_LE(window->statusBar()->mapToGlobal(window->statusBar()->rect().bottomLeft()).y(),
            window->screen()->availableGeometry().bottom());
}

TEST_F(FirstScreen, KeepsEveryTabAndTheSearchInSightInANarrowWindow) {
  OpenFile(WriteGame(game));
  window->resize(1000, 600);
  Settle();
  const QTabBar& tabs = *workspace().tabs().tabBar();
  EXPECT_GE(tabs.width(), tabs.sizeHint().width());
  EXPECT_TRUE(window->rect().contains(PlaceOf(Find<QLineEdit>("search"))));
}

TEST_F(FirstScreen, KeepsTheGpusLanesInPlaceWhileThreadsScrollInALowWindow) {
  SKIP_WITHOUT_SHARED_FILES();
  OpenShared("traces/etl/steamvr-gpu-win10.etl");
  for (const char* list : {"Threads That Matter", "All Processes and Threads"}) {
    Choose(list);
    workspace().Change([](timeline::View& view) { view.ScrollTo(1e6); });
    ASSERT_GT(View().scroll(), 0) << list;
    int in_sight = 0;
    for (const timeline::Placed& place : View().Arrange().placed) {
      if (place.lane == nullptr || (place.lane->kind != timeline::LaneKind::kHardwareQueue &&
                                    place.lane->kind != timeline::LaneKind::kFlipQueue))
        continue;
      EXPECT_FALSE(place.scrolls) << list << ": " << place.lane->label;
      in_sight += place.box.top >= 0 && place.box.bottom <= View().height() ? 1 : 0;
    }
    EXPECT_GE(in_sight, 4) << list;  // Two displays, and two engines that are busy.
  }
}

TEST_F(FirstScreen, SaysWhyPowerPointHung) {
  SKIP_WITHOUT_SHARED_FILES();
  OpenShared("traces/etl/powerpoint-cswitch-win7.etl");
  EXPECT_THAT(WordsInSight(), AllOf(HasSubstr("POWERPNT.EXE"), HasSubstr("3308"), HasSubstr("UI thread")));
  EXPECT_TRUE(IsInSight(5984));
  EXPECT_TRUE(IsInSight(3308));
}

TEST_F(FirstScreen, SaysWhoKeepsTheGpuBusyAndHasOneCardForWhatIsUnknown) {
  SKIP_WITHOUT_SHARED_FILES();
  OpenShared("traces/etl/steamvr-gpu-win10.etl");
  EXPECT_THAT(WordsInSight(), HasSubstr("GPU time by process"));
  EXPECT_EQ(std::ranges::count(workspace().summary().cards, "Unknown", &Summary::Card::kind), 1);
}

TEST_F(FirstScreen, FindsAZoneAndStepsThroughItsMatches) {
  OpenFile(WriteGame(game));
  QTest::keyClick(&window->timeline(), Qt::Key_F, Qt::ControlModifier);
  EXPECT_TRUE(Find<QLineEdit>("search").hasFocus());
  const auto selected = [&] {
    return View().trace().zones.all[static_cast<ZoneId>(View().selected()->id)].range;
  };
  TypeInto("search", "UPDAT");
  ASSERT_EQ(View().selected()->item, Item::kZone);
  EXPECT_EQ(Find<QLabel>("matches").text().toStdString(), "26 of 40");  // The longest comes first.
  const TimeRange longest = selected();
  EXPECT_GT(longest.length(), 40 * kMs);
  QTest::keyClick(&Find<QLineEdit>("search"), Qt::Key_Return);
  EXPECT_GE(selected().start, longest.end);
  EXPECT_TRUE(View().range().Overlaps(selected()));
  Choose("Find Previous");
  EXPECT_EQ(selected(), longest);
  TypeInto("search", "no such name");
  EXPECT_EQ(Find<QLabel>("matches").text().toStdString(), "no match");
}

TEST_F(FirstScreen, DoesNotCallAWaitInACudaCallWork) {
  SKIP_WITHOUT_SHARED_FILES();
  OpenShared("traces/kineto/cuda-resnet50-2021.json.gz");
  const Summary::Card& copy = workspace().summary().cards.at(0);
  EXPECT_THAT(copy.account, HasSubstr("does not say whether it ran or waited"));
  EXPECT_THAT(copy.advice, HasSubstr("pinned"));
  const Explanation& explanation = *workspace().explanation();
  const Explanation& told = explanation.stalls ? explanation.stalls->explained : explanation;
  EXPECT_EQ(told.WorstOf(told.findings.at(0)).causes.at(0).detail, CauseDetail::kInZone);
}

TEST_F(FirstScreen, FindsACudaCallAKernelAHiddenProcessAndAModuleInAStack) {
  SKIP_WITHOUT_SHARED_FILES();
  OpenShared("traces/kineto/cuda-simple-add.json.gz");
  TypeInto("search", "cudaMemcpyAsync");
  ASSERT_EQ(View().selected()->item, Item::kZone);
  EXPECT_EQ(View().trace().ZoneName(static_cast<ZoneId>(View().selected()->id)), "cudaMemcpyAsync");
  TypeInto("search", "Memcpy HtoD");
  EXPECT_EQ(View().selected()->item, Item::kJob);

  OpenShared("traces/etl/powerpoint-cswitch-win7.etl");
  TypeInto("search", "SVCHOST.EXE");
  const timeline::Area* found = View().search_match.first;
  EXPECT_THAT(found->title, HasSubstr("svchost.exe"));
  EXPECT_GT(std::ranges::count(View().Arrange().placed, found, &timeline::Placed::area), 0);
  TypeInto("search", "WindowsCodecs");
  EXPECT_TRUE(View().selected()->item == Item::kSample || View().selected()->item == Item::kStackWalk);
}

TEST_F(FirstScreen, KeepsTheOpenTraceWhenAnotherFileIsNone) {
  OpenFile(WriteGame(game));
  Choose("Zoom In");
  const TimeRange zoomed = View().range();
  OpenFile(scratch.Write("notes.txt", "some notes"));
  EXPECT_THAT(window->findChild<QMessageBox*>()->text().toStdString(), HasSubstr("notes.txt: not a trace"));
  EXPECT_TRUE(window->timeline().isVisible());
  EXPECT_EQ(View().range(), zoomed);
  EXPECT_EQ(workspace().trace_path().toStdString(), scratch.PathOf("game.etl"));
  EXPECT_EQ(workspace().summary().cards.size(), 1);
}

TEST_F(FirstScreen, ComesBackWithTheZoomLevelBudgetPathsAndSizeThatWereLeft) {
  const std::string path = WriteGame(game);
  OpenFile(path);
  window->resize(790, 560);
  TypeInto("budget", "45");
  const PathTarget zone = *FindZoneTarget(View().trace(), "Update", 3);
  workspace().calculate_path(zone);
  Settle();
  Choose("Next Late Frame or Stall");
  Choose("All Processes and Threads");
  Choose("Zoom Out");
  const TimeRange left = View().range();
  const QSize size = window->size();

  Restart();
  OpenFile(path);
  EXPECT_EQ(window->size(), size);
  EXPECT_EQ(View().range(), left);
  EXPECT_EQ(View().level(), 6);
  EXPECT_FALSE(View().is_focused());
  EXPECT_EQ(workspace().explanation()->frames.budget, 45 * kMs);
  ASSERT_EQ(View().paths().size(), 2);
  EXPECT_EQ(View().paths().front()->path.target, zone);
  EXPECT_EQ(View().followed_path()->path.target.frame, 24);
  EXPECT_EQ(workspace().chosen_card(), &workspace().summary().cards.front());
}

TEST_F(FirstScreen, ForgetsTheViewForAnOptionOrANewRecordingOfTheSameName) {
  const auto leave_a_budget = [&] {
    OpenFile(WriteGame(game));
    TypeInto("budget", "45");
    Restart();
  };
  leave_a_budget();
  OpenFile(scratch.PathOf("game.etl"), {.level = 2});
  EXPECT_EQ(workspace().explanation()->frames.budget, std::nullopt);
  leave_a_budget();
  OpenFile(WriteGame({}));
  EXPECT_EQ(workspace().explanation()->frames.budget, std::nullopt);
}

}  // namespace
}  // namespace stallscope::viewer
