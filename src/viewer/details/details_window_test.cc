// The Details pane in the real window.
#include <QApplication>
#include <QClipboard>

#include "builders/frame_loop.h"
#include "support/details_pane.h"
#include "support/sampled_program.h"
#include "support/window.h"
#include "timeline/details/spots.h"
#include "viewer/widgets/flame_widget.h"

namespace stallscope::viewer {
namespace {

using namespace stallscope::testing;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;
using timeline::Item;
namespace steps = builders::steps;

constexpr int32_t kMain = 100;
constexpr int32_t kWorker = 104;
constexpr const char* kWorkersName = "<b>&\"W</b>";
constexpr const char* kJobsName = "<a href='#0'>j&amp;</a>";

// Main waits from 10 to 20 ms for the worker, and then submits a GPU job that runs from 22 to 28 ms.
builders::Scenario Story() {
  builders::Scenario story(2);
  story.threads[kMain] = {kMain, "Main", "game"};
  story.threads[kWorker] = {kMain, kWorkersName, "game"};
  story.Run({0, 10 * kMs}, 0, kMain);
  story.Run({0, 25 * kMs}, 1, kWorker, kJobsName);
  story.Add(20 * kMs, 1, steps::Wake{kMain, 0});
  story.Run({20 * kMs, 40 * kMs}, 0, kMain);
  story.Zone({kMs, 30 * kMs}, 0, "frame");
  story.Add(22 * kMs, 0, steps::SubmitJob{1});
  story.Add(28 * kMs - 10 * kUs, 0, steps::Interrupt{builders::Source::kGpu, 20 * kUs, 0, 0, 1});
  story.Run({39 * kMs, 40 * kMs}, 1, kWorker);
  return story;
}

class DetailsPaneTest : public WindowTest {
 protected:
  void SetUp() override {
    window->resize(1280, 720);
    OpenFile(scratch.Write("story.etl", Story().Write(builders::System::kWindows)));
    workspace().Change(&timeline::View::ShowAll);
    main = *View().trace().FindThread(kMain, 0);
  }

  std::string Details() { return DetailsIn(*window); }
  void Follow(const char* link) {
    ClickLinkIn(*window, link);
    Settle();
  }
  Time At(int ms) { return View().trace().zones.LevelsOf(main)[0][0].range.start + (ms - 1) * kMs; }
  // In the row that has such items. Without a time, on the lane's label.
  void Click(timeline::LaneKey lane, Item row, std::optional<int> ms) {
    const timeline::Placed place = details::HitOf(View(), {lane}).value().place;
    workspace().Change([&](timeline::View& view) { view.BringIntoView(*place.area, place.lane); });
    const QPointF point(ms ? View().XOf(At(*ms)) : 60, View().Arrange().Find(lane)->BoxOf({row}).middle());
    QTest::mouseClick(window->timeline().viewport(), Qt::LeftButton, {}, point.toPoint());
    Settle();
  }
  void ClickMain(Item row, std::optional<int> ms) {
    Click({timeline::LaneKind::kThread, Index(main)}, row, ms);
  }

  ThreadId main{};
};

TEST_F(DetailsPaneTest, DescribesWhateverIsClicked) {
  const std::string story = Details();
  EXPECT_NE(story, "");
  ClickMain(Item::kRun, 35);
  EXPECT_THAT(Details(), AllOf(HasSubstr("(104) woke it"), HasSubstr("It submitted 1 GPU job")));
  ClickMain(Item::kZone, 5);
  EXPECT_THAT(Details(),
              AllOf(StartsWith("frame"), HasSubstr("Its one wait 10.00 ms"), HasSubstr("Critical path 1.")));
  ClickMain(Item::kRun, 15);
  EXPECT_THAT(Details(), AllOf(HasSubstr("Category Synchronization"), HasSubstr("(104) woke it")));
  ClickMain(Item::kRun, {});
  EXPECT_THAT(Details(), AllOf(StartsWith("Main (100)"), HasSubstr("Running in view 30.00 ms")));
  Click({timeline::LaneKind::kHardwareQueue, 0}, Item::kJob, 25);
  EXPECT_THAT(Details(), AllOf(HasSubstr("submitted it in frame"), HasSubstr("ran for 6.000 ms")));
  workspace().Change([&](timeline::View& view) { view.SelectBetween(At(10), At(20)); });
  Settle();
  EXPECT_THAT(Details(), AllOf(StartsWith("10.00 ms selected"), HasSubstr("Threads that ran most 10.00 ms")));
  QTest::keyClick(&window->timeline(), Qt::Key_Escape);
  EXPECT_EQ(Details(), story);
}

TEST_F(DetailsPaneTest, LinksLeadOnAndBack) {
  const std::string story = Details();
  ClickMain(Item::kZone, 5);
  Follow("10.00 ms");
  EXPECT_EQ(View().selected()->item, Item::kWait);
  Follow("(104)");
  EXPECT_EQ(View().trace().TidOf(static_cast<ThreadId>(View().selected()->place.lane->id)), kWorker);
  EXPECT_THAT(Details(), HasSubstr("It woke Main (100), which had waited 10.00 ms"));
  Follow("Back");
  EXPECT_THAT(Details(), AllOf(StartsWith("Main (100) wait"), HasSubstr("Length 10.00 ms")));
  Follow("Back");
  EXPECT_THAT(Details(), StartsWith("frame"));
  Follow("Back");
  EXPECT_EQ(Details(), story);
  EXPECT_FALSE(View().selected());

  ClickMain(Item::kZone, 5);
  Follow("Draw its path");
  ASSERT_EQ(View().paths().size(), 1);
  EXPECT_THAT(Details(), AllOf(StartsWith("frame on Main took 29.00 ms"), HasSubstr("What happened")));
  ClickMain(Item::kRun, 35);
  EXPECT_THAT(Details(), Not(HasSubstr("What happened")));
  QTest::keyClick(&Find<QTextBrowser>("details"), Qt::Key_Escape);
  EXPECT_THAT(Details(), HasSubstr("What happened"));
  EXPECT_EQ(View().paths().size(), 1);
}

TEST_F(DetailsPaneTest, NamesStayTextThatCanBeCopiedAndKeysStillWork) {
  ClickMain(Item::kRun, 35);
  const std::string sentence = std::string(kWorkersName) + " (104) woke it in " + kJobsName;
  EXPECT_THAT(Details(), HasSubstr(sentence));
  Choose("Details");
  auto& pane = Find<QTextBrowser>("details");
  QTest::keyClick(&pane, Qt::Key_A, Qt::ControlModifier);
  QTest::keyClick(&pane, Qt::Key_C, Qt::ControlModifier);
  EXPECT_THAT(QApplication::clipboard()->text().toStdString(), HasSubstr(sentence));
  const Duration before = View().range().length();
  QTest::keyClick(&pane, Qt::Key_A);
  EXPECT_EQ(View().range().length(), before / 2);
}

using DetailsOfARange = WindowTest;

TEST_F(DetailsOfARange, ListsTheFramesThatAreLateByTheLatestBudget) {
  OpenFile(scratch.Write("game.etl", builders::FrameLoop{.extra_cpu = {{10, 20 * kMs}}}.Play().ToEtl({})));
  workspace().Change([](timeline::View& view) { view.SelectBetween(view.Whole().start, view.Whole().end); });
  Settle();
  ASSERT_THAT(DetailsIn(*window), AllOf(HasSubstr("Late in this range"), HasSubstr("frame 9")));
  QTest::keyClicks(&Find<QLineEdit>("budget"), "500");
  QTest::keyClick(&Find<QLineEdit>("budget"), Qt::Key_Return);
  Settle();
  EXPECT_THAT(DetailsIn(*window), AllOf(HasSubstr("selected"), Not(HasSubstr("Late in this range"))));
}

using DetailsOfSamples = WindowTest;

TEST_F(DetailsOfSamples, ALateFrameHasItsAdviceAndWhatGrewAndABarItsStack) {
  sampled::Program program(sampled::Format::kRecording);
  program.Frames(40, [&](int frame) {
    program.Run(10, "main;update;physics");
    if (frame == 20) program.Run(30, "main;update;rebuild");
  });
  const std::vector<std::string> files = program.Files();
  window->show();
  window->Open({scratch.Write("a.dat", files[0]), scratch.Write("b.dat", files[1])},
               {.frames = {.zone = "Frame"}});
  ASSERT_TRUE(QTest::qWaitFor([&] { return workspace().explanation() != nullptr; }, 60'000));
  Settle();
  auto& flame = dynamic_cast<FlameWidget&>(Find<QWidget>("details: flame"));
  const auto expect_answer = [&] {
    EXPECT_THAT(DetailsIn(*window), AllOf(HasSubstr("“rebuild”"), HasSubstr("What to try")));
    ASSERT_TRUE(flame.isVisible());
    EXPECT_EQ(flame.flame()->CallAt(flame.flame()->cause).name, "rebuild");
  };
  expect_answer();
  workspace().show_frame(20);
  Settle();
  EXPECT_THAT(DetailsIn(*window), StartsWith("Frame 20 was late"));
  expect_answer();

  const ThreadId main = *View().trace().FindThread(sampled::kMain, 0);
  workspace().Change([&](timeline::View& view) {
    view.stacks.Set(main, timeline::StackRows::Mode::kAll);
    view.stacks.BuildNow(view);
  });
  Settle();
  const QPointF bar(View().XOf(View().chart()->frames.all[20].range.end - 15 * kMs),
                    View().Arrange().FindThread(main)->box.bottom - 8);
  QTest::mouseClick(window->timeline().viewport(), Qt::LeftButton, {}, bar.toPoint());
  Settle();
  EXPECT_THAT(DetailsIn(*window), HasSubstr("Stack rebuild game update game main game"));
  EXPECT_FALSE(flame.isVisible());
}

}  // namespace
}  // namespace stallscope::viewer
