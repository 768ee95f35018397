// Drives the Stacks tab of the real window.
#include <QApplication>
#include <QClipboard>
#include <QFileDialog>
#include <QTextDocument>
#include <QToolTip>

#include "base/text.h"
#include "debug_files/fixtures.h"
#include "debug_files/local_server.h"
#include "support/made_recording.h"
#include "support/sampled_program.h"
#include "support/window.h"
#include "viewer/stacks/stacks_tab.h"

namespace stallscope::viewer {
namespace {

using namespace stallscope::testing;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::StartsWith;

class StacksSeed : public WindowTest {
 protected:
  StacksSeed() { IsolateSymbolSearch(scratch.PathOf("home")); }

  // The parts have no meta-objects of their own, so they are found as widgets.
  FlameGraph& Flame() { return dynamic_cast<FlameGraph&>(Find<QWidget>("flame_graph")); }
  std::string Summary() { return Find<QLabel>("stack_summary").text().toStdString(); }
  std::string Message() {
    const auto* label = Find<QWidget>("stacks").findChild<QLabel*>("empty");
    return label->isVisible() ? label->text().toStdString() : "";
  }
  void Click(QWidget& widget, QPoint point = {}) {
    QTest::mouseClick(&widget, Qt::LeftButton, {}, point);
    Settle();
  }
  void ShowView(int number) {
    Click(Find<QTabBar>("stack_views"), Find<QTabBar>("stack_views").tabRect(number).center());
  }
  void Pick(const char* name, const QString& text) {
    auto& box = Find<QComboBox>(name);
    const int wanted = box.findText(text, Qt::MatchStartsWith);
    ASSERT_GE(wanted, 0) << text.toStdString();
    while (box.currentIndex() != wanted)
      QTest::keyClick(&box, box.currentIndex() < wanted ? Qt::Key_Down : Qt::Key_Up);
    Settle();
  }
  void Type(const char* name, const QString& text) {
    auto& field = Find<QLineEdit>(name);
    field.selectAll();
    QTest::keyClick(&field, Qt::Key_Delete);
    QTest::keyClicks(&field, text);
    Settle();
  }
  // "function count" for each row that is not folded away.
  std::vector<std::string> Rows(const char* name) {
    const auto& tree = Find<QTreeView>(name);
    std::vector<std::string> rows;
    for (QModelIndex row = tree.model()->index(0, 0); row.isValid(); row = tree.indexBelow(row))
      rows.push_back((row.data().toString() + " " + row.siblingAtColumn(TreePane::kCount).data().toString())
                         .toStdString());
    return rows;
  }
  QPoint PointOf(const char* label) { return Flame().PlaceOf(label).center().toPoint(); }
  double ShareOfWidth(const char* label) {
    return Flame().PlaceOf(label).width() / Flame().PlaceOf("all").width();
  }
};

// The counts of samples are those of the trace's .facts.json.
TEST_F(StacksSeed, FindsWherePowerPointSpentItsTime) {
  SKIP_WITHOUT_SHARED_FILES();
  OpenShared("traces/etl/powerpoint-cswitch-win7.etl");
  EXPECT_EQ(Summary(), "") << "a hidden tab does no work";
  Choose("Stacks and Flame Graph");
  // 136,370 less the idle process's 125,873, of which those in an interrupt count.
  const int busy =
      10497 + std::stoi(Query(View().trace(), "SELECT count(*) FROM samples WHERE tid = 0 AND in_interrupt"));
  EXPECT_THAT(Summary(), HasSubstr(FormatCount(busy) + " samples, one every 1.000 ms"));
  EXPECT_NEAR(ShareOfWidth("POWERPNT.EXE (5100)"), 8754.0 / busy, 0.002);
  Pick("stack_detail", "By module");
  Screenshot("stacks-modules");
  ShowView(1);
  EXPECT_THAT(Rows("stack_top_down"), Contains("System (4) 419"));
  Pick("stack_process", "POWERPNT.EXE");
  EXPECT_THAT(Summary(), HasSubstr("8,754 samples"));
  EXPECT_EQ(Rows("stack_top_down").at(0), "POWERPNT.EXE (5100) 8,754");

  auto& plot = Find<QWidget>("sample_plot");
  QTest::mousePress(&plot, Qt::LeftButton, {}, {400, 30});
  QTest::mouseMove(&plot, {700, 30});
  QTest::mouseRelease(&plot, Qt::LeftButton, {}, {700, 30});
  Settle();
  ASSERT_TRUE(View().selected_range);
  const std::string in_range =
      Query(View().trace(), "SELECT format('%,d', count(*)) FROM samples WHERE pid = 5100 AND ts >= " +
                                std::to_string(View().selected_range->start) + " AND ts < " +
                                std::to_string(View().selected_range->end));
  EXPECT_THAT(Summary(),
              ::testing::AllOf(StartsWith("Selection: "), HasSubstr(": " + in_range + " samples")));
  Screenshot("stacks-top-down");

  Pick("stack_measure", "Waiting time");
  EXPECT_THAT(Message(), HasSubstr("-stackwalk CSwitch"));
  Pick("stack_measure", "Critical path");
  EXPECT_THAT(Message(), StartsWith("There is no critical path yet."));
}

// The guest ran "workload spin", in which CallSpin calls Spin for 100 ms.
TEST_F(StacksSeed, FollowsARecordingFromTheFlameGraphToTheCallersAndThePath) {
  OpenFile(scratch.Write("workload.dat", FrozenRecording("v1-guest.dat")));
  Choose("Stacks and Flame Graph");
  Screenshot("stacks");
  EXPECT_EQ(Find<QComboBox>("stack_process").currentText(), "The recorded program");
  const double of_target = ShareOfWidth("workload!main");
  Pick("stack_process", "All processes");
  EXPECT_GT(of_target, ShareOfWidth("workload!main"));
  EXPECT_LT(ShareOfWidth("workload!main"), 0.6);
  QTest::mouseClick(Flame().viewport(), Qt::LeftButton, {}, PointOf("workload!main"));
  EXPECT_EQ(ShareOfWidth("workload!main"), 1);
  QTest::keyClick(&Flame(), Qt::Key_Escape);
  EXPECT_LT(ShareOfWidth("workload!main"), 0.6);

  Type("stack_search", "::spin");
  EXPECT_THAT(Summary(), ::testing::ContainsRegex("Matches: (9[5-9]|10[0-5])\\.[0-9]+ ms"));
  Choose("Dark Theme");
  Screenshot("stacks-search");
  Choose("Dark Theme");
  ShowView(1);
  EXPECT_EQ(Find<QTreeView>("stack_top_down").currentIndex().data(), "workload!workload::Spin(…)");
  ShowView(2);
  EXPECT_THAT(Rows("stack_bottom_up").at(0), StartsWith("workload!workload::Spin(…)"));
  ShowView(3);
  EXPECT_THAT(Rows("stack_callers").at(0), StartsWith("workload!workload::CallSpin(…)"));
  Screenshot("stacks-callers");
  Type("stack_search", "");

  workspace().calculate_path(*FindZoneTarget(View().trace(), "Atrace", {}));
  Settle();
  workspace().Change(&timeline::View::ShowAll);
  Choose("Stacks and Flame Graph");
  ShowView(0);
  Pick("stack_measure", "Critical path");
  EXPECT_THAT(Summary(), HasSubstr("30.91 ms of the 30.91 ms path of Atrace"));
  EXPECT_GT(ShareOfWidth("[sleep]"), 0.9);
  Screenshot("stacks-path");
}

TEST_F(StacksSeed, ALateFrameOpensOnWhatGrew) {
  sampled::Program program(sampled::Format::kRecording);
  program.Frames(40, [&](int frame) {
    program.Run(10, "main;update;physics");
    if (frame == 20) program.Run(30, "main;update;path_find");
  });
  const std::vector<std::string> files = program.Files();
  window->show();
  window->Open({scratch.Write("kernel.dat", files[0]), scratch.Write("stacks.dat", files[1])},
               {.frames = {.zone = "Frame"}, .frame = 20});
  ASSERT_TRUE(QTest::qWaitFor([&] { return !window->is_loading(); }, 60'000));
  Settle();
  Choose("Stacks and Flame Graph");
  const auto& views = Find<QTabBar>("stack_views");
  EXPECT_EQ(views.tabText(views.currentIndex()), "What Grew");
  ASSERT_NE(Flame().flame(), nullptr);
  EXPECT_EQ(Flame().flame()->nodes[Flame().flame()->cause].growth, 30 * kMs);
  EXPECT_NEAR(ShareOfWidth("game!path_find"), 0.75, 0.002);
  ShowView(0);
  EXPECT_FALSE(Flame().flame()->is_compared());
  Pick("stack_measure", "Critical path");
  EXPECT_THAT(Find<QLabel>("stack_summary").text().toStdString(), ::testing::EndsWith("path of frame 20"));
  ShowView(4);
  workspace().Change([](timeline::View& view) { view.RemovePath(*view.followed_path()); });
  Settle();
  EXPECT_EQ(views.currentIndex(), 0);
  EXPECT_FALSE(views.isTabVisible(4));
}

TEST_F(StacksSeed, ALaneShowsItsStacksAndTheirNamesWhenTheyArrive) {
  const PdbFixture pdb;
  OpenFile(scratch.Write("game.etl", SampledGame(pdb)));
  const ThreadId thread = View().trace().samples.front().thread;
  const auto top_bar = [&] {
    const timeline::Placed place = *View().Arrange().FindThread(thread);
    const float y = place.box.bottom - View().stacks.HeightOf(*place.lane) + 4;
    return View().stacks.BarAt(*View().HitTest({View().XOf(View().trace().samples[2].ts), y}));
  };
  ASSERT_TRUE(top_bar());
  EXPECT_EQ(top_bar()->name, "game.exe");
  scratch.Write("game.pdb", pdb.bytes);
  Choose("Symbol Path…");
  Click(Find<QWidget>("resolve_symbols"));
  EXPECT_EQ(top_bar()->name, "Start");
  EXPECT_EQ(top_bar()->samples, 10);
  workspace().Change([&](timeline::View& view) { view.stacks.Set(thread, timeline::StackRows::Mode::kOff); });
  Settle();
  EXPECT_FALSE(top_bar());
}

TEST_F(StacksSeed, NamesArriveFromAServerOnlyOnRequest) {
  const PdbFixture pdb;
  LocalServer server;
  server.Serve("/game.pdb/" + pdb.id + "/game.pdb", pdb.bytes);
  const std::string file = scratch.Write("game.etl", SampledGame(pdb));
  OpenFile(file);
  int announcements = 0;
  QObject listener;
  workspace().Listen(&listener, Workspace::kSymbols, [&](unsigned) { ++announcements; });
  Choose("Stacks and Flame Graph");
  EXPECT_NEAR(ShareOfWidth("game.exe+0x10b0"), 0.3, 0.01);

  Click(Find<QWidget>("stack_symbols"));
  EXPECT_FALSE(Find<QWidget>("download_symbols").isEnabled());
  const QString path = QString::fromStdString("srv*" + server.url());
  Type("symbol_path", path);
  Click(Find<QWidget>("resolve_symbols"));
  const auto& modules = Find<QTreeWidget>("symbol_modules");
  EXPECT_THAT(modules.topLevelItem(0)->text(3).toStdString(), EndsWith("no server was asked"));
  EXPECT_THAT(Find<QPlainTextEdit>("symbol_details").toPlainText().toStdString(), HasSubstr(pdb.id));
  EXPECT_THAT(server.TakeRequests(), IsEmpty());
  EXPECT_EQ(announcements, 0);

  Click(Find<QWidget>("download_symbols"));
  EXPECT_EQ(server.TakeRequests().size(), 1);
  EXPECT_EQ(announcements, 1);
  EXPECT_EQ(modules.topLevelItem(0)->text(2), "PDB");
  EXPECT_NEAR(ShareOfWidth("game.exe!game::Collide"), 0.6, 0.01);
  EXPECT_EQ(Query(View().trace(), "SELECT DISTINCT function FROM samples ORDER BY ts"),
            "game.exe!game::Physics | game.exe!game::Draw | game.exe!Start");
  Screenshot("stacks-symbols");

  window.emplace();  // The path is kept, and the cache serves.
  OpenFile(file);
  Choose("Stacks and Flame Graph");
  EXPECT_NEAR(ShareOfWidth("game.exe!game::Draw"), 0.3, 0.01);
  Choose("Symbol Path…");
  EXPECT_EQ(Find<QLineEdit>("symbol_path").text(), path);
  EXPECT_THAT(server.TakeRequests(), IsEmpty());
}

TEST_F(StacksSeed, FiltersCopiesAndExports) {
  const PdbFixture pdb;
  scratch.Write("game.pdb", pdb.bytes);
  OpenFile(scratch.Write("game.etl", SampledGame(pdb)));
  Choose("Stacks and Flame Graph");
  const QPoint point = PointOf("game.exe!game::Collide");
  QContextMenuEvent menu(QContextMenuEvent::Mouse, point, Flame().viewport()->mapToGlobal(point));
  QApplication::sendEvent(Flame().viewport(), &menu);
  Choose("Show Callers and Callees");
  EXPECT_THAT(Rows("stack_callers"),
              ElementsAre("game.exe!game::Physics 6", "game.exe!Start 6", "process 100 6"));
  EXPECT_THAT(Rows("stack_callees"), ElementsAre("game.exe!game::Body::Touch 6"));
  QTest::keyClick(&Find<QWidget>("stack_functions"), Qt::Key_C, Qt::ControlModifier);
  EXPECT_THAT(QApplication::clipboard()->text().toStdString(),
              HasSubstr("0\tgame.exe!game::Collide\t6000000\t0\t6"));

  ShowView(2);
  workspace().Change([](timeline::View& view) {
    view.highlight =
        std::make_shared<timeline::Highlight>(timeline::Highlight{{{0, 2 * kMs}, {8 * kMs, 10 * kMs}}});
  });
  Settle();
  EXPECT_THAT(Rows("stack_bottom_up"), ElementsAre("game.exe!game::Draw 2", "game.exe!game::Body::Touch 1"));
  Type("stack_search", "physics");
  Click(Find<QWidget>("stack_only_matches"), {8, 10});
  EXPECT_THAT(Rows("stack_bottom_up"), ElementsAre("game.exe!game::Body::Touch 1"));

  Choose("Export Folded Stacks…");
  static_cast<QDialog*>(Find<QWidget>("stacks").findChild<QFileDialog*>())->accept();
  Settle();
  EXPECT_THAT(ReadFile(scratch.PathOf("game.etl.folded")), EndsWith("game.exe!game::Body::Touch 1000000\n"));
}

TEST_F(StacksSeed, ANameFromTheTraceStaysTextAndAnotherTraceStartsAfresh) {
  SampledEtl etl;
  etl.LoadImage(0, SampledEtl::kBase, "<b>&x.dll");
  etl.Sample(kMs, 0, 104, {SampledEtl::kBase});
  OpenFile(scratch.Write("odd.etl", etl.Finish()));
  Choose("Stacks and Flame Graph");
  EXPECT_THAT(Summary(), HasSubstr("1 sample, each assumed to be 1.000 ms"));
  const QPoint point = PointOf("<b>&x.dll+0x0");
  QHelpEvent help(QEvent::ToolTip, point, Flame().viewport()->mapToGlobal(point));
  QApplication::sendEvent(Flame().viewport(), &help);
  QTextDocument tooltip;
  tooltip.setHtml(QToolTip::text());
  EXPECT_THAT(tooltip.toPlainText().toStdString(), HasSubstr("<b>&x.dll+0x0"));
  Pick("stack_process", "process 100");

  builders::Scenario scenario(1);
  scenario.threads[104] = {100, "Main", "game"};
  scenario.Run({kMs, 2 * kMs}, 0, 104);
  OpenFile(scratch.Write("plain.etl", scenario.ToEtl({})));
  Choose("Stacks and Flame Graph");
  EXPECT_THAT(Message(), StartsWith("This trace has no CPU samples."));
  EXPECT_EQ(Find<QComboBox>("stack_process").currentText(), "All processes");
}

}  // namespace
}  // namespace stallscope::viewer
