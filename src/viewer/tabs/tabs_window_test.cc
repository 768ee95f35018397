// Drives the Analysis and SQL tabs of the real window.
#include <QApplication>
#include <QClipboard>
#include <QFileDialog>
#include <QHeaderView>
#include <QInputDialog>
#include <QPlainTextEdit>
#include <QScrollArea>

#include "base/text.h"
#include "builders/frame_loop.h"
#include "facts.h"
#include "support/made_recording.h"
#include "support/window.h"
#include "viewer/tabs/graph_explorer.h"
#include "viewer/tabs/panel.h"

namespace stallscope::viewer::tabs {
namespace {

using namespace stallscope::testing;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::StartsWith;

class AnalysisTabs : public WindowTest {
 protected:
  void OpenRecording() {
    OpenFile(scratch.Write("made.dat", FrozenRecording("v1-made.dat")));
    Choose("Analysis Overview");
  }

  QWidget& CurrentWindow() { return *Find<QTabWidget>("analysis_windows").currentWidget(); }
  Panel& PanelOf(const char* name) {
    auto* panel = static_cast<Panel*>(CurrentWindow().findChild<QWidget*>(name));
    if (panel == nullptr) throw std::runtime_error(std::string("the window has no graph ") + name);
    CurrentWindow().findChild<QScrollArea*>()->ensureWidgetVisible(panel, 0, 0);
    Settle();
    return *panel;
  }
  // Of those that are not folded away.
  std::vector<std::string> PanelTitles() {
    std::vector<std::string> titles;
    const auto* panels = CurrentWindow().findChild<QSplitter*>();
    titles.reserve(panels->count());
    for (int index = 0; index < panels->count(); ++index) {
      if (const auto* panel = static_cast<Panel*>(panels->widget(index)); !panel->isHidden())
        titles.push_back(panel->title().toStdString());
    }
    return titles;
  }

  void Click(QWidget* widget, QPoint point = {}, Qt::MouseButton button = Qt::LeftButton) {
    QTest::mouseClick(widget, button, {}, point);
    Settle();
  }
  void Press(QWidget* widget, Qt::Key key, Qt::KeyboardModifiers modifiers = {}) {
    QTest::keyClick(widget, key, modifiers);
    Settle();
  }
  void OpenMenu(QWidget* widget, QPoint point) {
    QContextMenuEvent event(QContextMenuEvent::Mouse, point, widget->mapToGlobal(point));
    QApplication::sendEvent(widget, &event);
    Settle();
  }
  void Drag(QWidget* widget, QPoint from, QPoint to) {
    QTest::mousePress(widget, Qt::LeftButton, {}, from);
    for (const QPoint point : {(from + to) / 2, to}) {
      QMouseEvent move(QEvent::MouseMove, point, widget->mapToGlobal(point), Qt::NoButton, Qt::LeftButton,
                       {});
      QApplication::sendEvent(widget, &move);
    }
    QTest::mouseRelease(widget, Qt::LeftButton, {}, to);
    Settle();
  }
  void Filter(Panel& panel, const char* text) {
    auto* filter = panel.findChild<QLineEdit*>("filter");
    filter->clear();
    QTest::keyClicks(filter, text);
    Press(filter, Qt::Key_Return);
  }
  TablePane& ShowTable(Panel& panel) {
    Click(panel.findChild<QToolButton*>("Table"));
    return PanelOf(panel.state().preset->name.c_str()).table();
  }
  void SaveAs(const std::string& path) {
    auto* dialog = window->findChild<QFileDialog*>();
    dialog->findChild<QLineEdit*>("fileNameEdit")->setText(QString::fromStdString(path));
    static_cast<QDialog*>(dialog)->accept();
    Settle();
  }

  GraphExplorer& Explorer() { return static_cast<GraphExplorer&>(Find<QTreeWidget>("graph_explorer")); }
  QRect ExplorerRow(const char* text) {
    QTreeWidgetItem* item = Explorer().findItems(text, Qt::MatchRecursive).at(0);
    Explorer().scrollToItem(item);
    return Explorer().visualItemRect(item);
  }
  void ToggleCategory(const char* text) { Click(Explorer().viewport(), {7, ExplorerRow(text).center().y()}); }
  Panel& AddToNewWindow(const char* category, const char* name) {
    if (!Explorer().findItems(category, {}).at(0)->isExpanded()) ToggleCategory(category);
    OpenMenu(Explorer().viewport(), ExplorerRow(tables::FindPreset(name)->title.c_str()).center());
    Choose("Add Graph to New Analysis Window");
    return PanelOf(name);
  }

  static std::vector<std::string> Cells(const LinesView& table, size_t column) {
    std::vector<std::string> cells;
    cells.reserve(table.lines().size());
    for (const tables::Line& line : table.lines()) cells.push_back(line.cells.at(column));
    return cells;
  }
  static QRect CellBox(const LinesView& table, int row, int column) {
    return table.visualRect(table.model()->index(row, column));
  }
  static QPoint HeadingAt(const LinesView& table, int column) {
    return {table.header()->sectionViewportPosition(column) + table.columnWidth(column) / 2, 8};
  }
  void OpenLine(LinesView& table, int row) {
    const tables::Line& line = table.lines().at(row);
    const QRect box = CellBox(table, row, static_cast<int>(line.column));
    Click(table.viewport(), {box.left() + 10 + 9 * static_cast<int>(line.indent), box.center().y()});
  }
  static QPoint At(const GraphPlot& plot, Time ts, int y = 12) { return {qRound(plot.axis().XOf(ts)), y}; }
  static int CountPixels(QWidget& widget, timeline::Color color) {
    const QImage image = widget.grab().toImage().convertToFormat(QImage::Format_RGB32);
    const auto* pixels = reinterpret_cast<const timeline::Color*>(image.constBits());
    return static_cast<int>(std::count(pixels, pixels + image.sizeInBytes() / 4, color));
  }

  // The last steps of the walk through WPA, which any trace with switches can take.
  void ExamineUtilizationByCpu(TimeRange wanted, size_t cpus, const std::string& program) {
    Panel& panel = AddToNewWindow("Computation", "cpu-by-cpu");
    EXPECT_THAT(PanelTitles(), ElementsAre("Utilization by CPU"));
    EXPECT_EQ(Cells(panel.table(), 0).size(), cpus);
    const auto pixel = static_cast<double>(View().range().length()) / panel.graph().axis().width();
    Drag(&panel.graph(), At(panel.graph(), wanted.start), At(panel.graph(), wanted.end));
    Click(&panel.graph(), At(panel.graph(), wanted.start + wanted.length() / 2), Qt::RightButton);
    Choose("Zoom");
    EXPECT_NEAR(View().range().start, wanted.start, pixel);
    EXPECT_NEAR(View().range().end, wanted.end, pixel);
    EXPECT_EQ(panel.graph().graph()->range(), View().range());
    EXPECT_EQ(panel.table().pivot()->query().range, View().range());
    // The highlight tints the bars.
    const auto is_light_green = [](QRgb dot) {
      return qGreen(dot) > qRed(dot) + 60 && qGreen(dot) > qBlue(dot) + 60;
    };
    const QImage bars = panel.graph().grab().toImage().convertToFormat(QImage::Format_RGB32);
    const auto* pixels = reinterpret_cast<const QRgb*>(bars.constBits());
    EXPECT_GT(std::count_if(pixels, pixels + bars.sizeInBytes() / 4, is_light_green), 10'000);
    OpenLine(panel.table(), 0);
    EXPECT_EQ(panel.table().lines().at(1).cells[1], program);
    OpenLine(panel.table(), 1);
    EXPECT_THAT(panel.table().lines().at(2).cells[2], ::testing::Not(IsEmpty()));
  }
};

using UiForEtwAndWpaSeed = AnalysisTabs;

TEST_F(UiForEtwAndWpaSeed, FollowsAProgramThroughARealEtl) {
  SKIP_WITHOUT_SHARED_FILES();
  OpenShared("traces/etl/powerpoint-cswitch-win7.etl");
  const Facts facts = FactsOf(SharedPath("traces/etl/powerpoint-cswitch-win7.etl"));
  workspace().show_analysis();
  Settle();
  EXPECT_THAT(PanelTitles(), ElementsAre("Stalls", "CPU Usage (Precise)", "Window in Focus",
                                         "CPU Usage (Sampled)", "Processes", "Marks", "Generic Events"));
  ToggleCategory("System Activity");
  ASSERT_NE(Explorer().ThumbnailOf(*tables::FindPreset("focus")), nullptr);
  EXPECT_EQ(Explorer().ThumbnailOf(*tables::FindPreset("focus"))->lanes.size(), 3);

  GraphPlot& focus = PanelOf("focus").graph();
  ASSERT_EQ(focus.graph()->lanes.front().label, "POWERPNT.EXE (5100)");
  GraphPlot& precise = PanelOf("cpu-precise").graph();
  const auto tint = [&](Time ts) { return precise.grab().toImage().pixel(At(precise, ts, 1)); };
  const QRgb plain = tint(5 * kSecond);
  Click(&focus, {60, 12});
  ASSERT_NE(View().highlight, nullptr);
  ASSERT_EQ(View().highlight->ranges.size(), 1);
  const Facts& changes = facts["focused_process_changes"]["value"];
  EXPECT_NEAR(View().highlight->ranges[0].start / 1e9, changes[1]["s"], 1e-6);
  EXPECT_NEAR(View().highlight->ranges[0].end / 1e9, changes[2]["s"], 1e-6);
  EXPECT_NE(tint(5 * kSecond), plain);
  EXPECT_EQ(tint(kSecond / 2), plain);
  EXPECT_GT(CountPixels(precise, kChosenColor), 1000);
  Screenshot("analysis-overview");

  TablePane& sampled = PanelOf("cpu-sampled").table();
  EXPECT_EQ(sampled.lines().at(0).cells[0], "POWERPNT.EXE (5100)");
  EXPECT_EQ(sampled.lines().at(0).cells[2],
            FormatCount(facts["cpu_by_process_top3"]["value"][1]["samples_1ms"]));
  OpenLine(sampled, 0);
  EXPECT_THAT(sampled.lines().at(1).cells[1], HasSubstr(".dll"));

  ToggleCategory("System Activity");
  ExamineUtilizationByCpu({4000 * kMs, 5200 * kMs}, 8, "POWERPNT.EXE (5100)");
  Screenshot("analysis-by-cpu");
}

TEST_F(UiForEtwAndWpaSeed, FollowsAThreadThroughARealLinuxTrace) {
  SKIP_WITHOUT_SHARED_FILES();
  OpenShared("traces/tracedat/amdgpu-steamvr-sched.dat");
  const Facts busiest =
      FactsOf(SharedPath("traces/tracedat/amdgpu-steamvr-sched.dat"))["scheduling"]["busiest_threads"][0];
  Choose("Dark Theme");
  Choose("Analysis Overview");
  EXPECT_THAT(PanelOf("focus").findChild<QLabel*>("empty")->text().toStdString(),
              HasSubstr("Record it with"));
  Panel& panel = PanelOf("cpu-precise");
  TablePane& table = ShowTable(panel);
  Filter(panel, ("recorded=whole and tid=" + busiest["tid"].dump()).c_str());
  const std::string name = "vrcompositor (25118)";
  EXPECT_EQ(table.lines().at(0).cells[0], name);
  EXPECT_EQ(table.lines().at(0).cells[3], FormatDuration(busiest["on_cpu_ns"]));
  Click(table.viewport(), CellBox(table, 0, 2).center());
  ASSERT_NE(View().highlight, nullptr);
  Duration highlighted = 0;
  for (const TimeRange range : View().highlight->ranges) highlighted += range.length();
  EXPECT_EQ(highlighted, busiest["on_cpu_ns"]);
  Screenshot("analysis-linux");

  const Time start = View().trace().info.range.start + 2 * kSecond;
  ExamineUtilizationByCpu({start, start + 100 * kMs}, 4, name);
  Screenshot("analysis-linux-by-cpu");
}

TEST_F(AnalysisTabs, AGpuTraceOpensOnWhatItHas) {
  SKIP_WITHOUT_SHARED_FILES();
  OpenShared("traces/etl/steamvr-gpu-win10.etl");
  Choose("Analysis Overview");
  EXPECT_THAT(PanelTitles(), ElementsAre("Frames", "GPU Usage", "Processes", "Marks", "Generic Events"));
  auto& empties = Find<QPushButton>("empty graphs");
  EXPECT_THAT(empties.text().toStdString(),
              HasSubstr("CPU Usage (Precise), Window in Focus, CPU Usage (Sampled), Input"));
  Click(&empties);
  EXPECT_TRUE(PanelOf("cpu-precise").findChild<QLabel*>("empty")->isVisible());
}

TEST_F(AnalysisTabs, FramesFollowTheBudget) {
  OpenFile(scratch.Write("game.etl", builders::FrameLoop{.extra_cpu = {{20, 15 * kMs}}}.Play().ToEtl({})));
  Choose("Analysis Overview");
  Panel& panel = PanelOf("frames");
  const timeline::Color alert = timeline::ThemeFor(View().options.dark).alert;
  EXPECT_GT(CountPixels(panel.graph(), alert), 100);
  EXPECT_THAT(Cells(ShowTable(panel), 3), ElementsAre("1"));
  auto& budget = Find<QLineEdit>("budget");
  QTest::keyClicks(&budget, "40 ms");
  Press(&budget, Qt::Key_Return);
  EXPECT_THAT(Cells(PanelOf("frames").table(), 3), ElementsAre("0"));
  EXPECT_EQ(CountPixels(panel.graph(), alert), 0);
}

// The editor has the focus from 100 to 260, and the game until 700. A key is pressed at 270.
TEST_F(UiForEtwAndWpaSeed, ShowsFocusAndInputOfARecording) {
  OpenRecording();
  TablePane& focus = ShowTable(PanelOf("focus"));
  EXPECT_THAT(Cells(focus, 0), ElementsAre("game (10)", "editor (20)"));
  Click(&PanelOf("focus").graph(), At(PanelOf("focus").graph(), 400));
  ASSERT_EQ(focus.SelectedLines().size(), 1);
  EXPECT_THAT(View().highlight->ranges, ElementsAre(TimeRange{260, 700}));

  TablePane& input = ShowTable(PanelOf("input"));
  EXPECT_THAT(Cells(input, 0), ElementsAre("key down", "move"));
  Click(input.viewport(), CellBox(input, 0, 1).center());
  EXPECT_THAT(View().highlight->ranges, ElementsAre(TimeRange{270, 271}));
  EXPECT_THAT(focus.SelectedLines(), IsEmpty());
  OpenMenu(input.viewport(), CellBox(input, 0, 1).center());
  Choose("Zoom");
  EXPECT_EQ(View().range().start, 270);
  Press(&input, Qt::Key_Escape);
  EXPECT_EQ(View().highlight, nullptr);
  Choose("Zoom Home");
  AddToNewWindow("Power and Counters", "counters");
  Screenshot("analysis-counters");
}

TEST_F(AnalysisTabs, ATableSortsGroupsAggregatesCopiesAndExports) {
  OpenRecording();
  Panel& panel = AddToNewWindow("System Activity", "focus");
  TablePane& table = panel.table();
  const auto heading_menu = [&](int column, const char* text) {
    OpenMenu(table.header()->viewport(), HeadingAt(table, column));
    Choose(text);
  };
  Click(table.header()->viewport(), HeadingAt(table, 3));
  EXPECT_THAT(Cells(table, 3), ElementsAre("160 ns", "440 ns"));
  Drag(table.header()->viewport(), HeadingAt(table, 1), {4, 8});
  EXPECT_THAT(panel.state().arrangement.groups, ElementsAre("count", "process"));
  EXPECT_THAT(Cells(table, 3), ElementsAre("600 ns"));
  heading_menu(3, "Average");
  EXPECT_THAT(Cells(table, 3), ElementsAre("300 ns"));
  heading_menu(0, "Ungroup This Column");
  heading_menu(2, "Hide This Column");

  Click(table.viewport(), CellBox(table, 1, 1).center());
  Press(&table, Qt::Key_C, Qt::ControlModifier);
  EXPECT_EQ(QApplication::clipboard()->text().toStdString(),
            "Process\tCount\tDuration (avg)\ngame (10)\t1\t440 ns\n");
  OpenMenu(table.viewport(), CellBox(table, 1, 1).center());
  Choose("Export Groups…");
  SaveAs(scratch.PathOf("focus.csv"));
  EXPECT_EQ(ReadFile(scratch.PathOf("focus.csv")),
            "process,count,duration_avg\neditor (20),1,160\ngame (10),1,440\n");

  OpenMenu(table.viewport(), CellBox(table, 1, 1).center());
  Choose("Filter Out This Process");
  EXPECT_THAT(Cells(table, 0), ElementsAre("editor (20)"));
  Filter(panel, "duration>5");
  EXPECT_THAT(panel.findChild<QLabel*>("warning")->text().toStdString(), HasSubstr("a time with a unit"));
  EXPECT_THAT(Cells(table, 0), ElementsAre("editor (20)"));
}

TEST_F(AnalysisTabs, OpenGroupsStayOpenWhenNamesArrive) {
  OpenRecording();
  TablePane& table = PanelOf("cpu-sampled").table();
  OpenLine(table, 0);
  OpenLine(table, 1);
  const auto before = table.pivot();
  workspace().Announce(Workspace::kSymbols);
  Settle();
  EXPECT_NE(table.pivot()->query().table, before->query().table);
  EXPECT_THAT(Cells(table, 1), ElementsAre("", "game!main", "game!Draw()"));
}

TEST_F(AnalysisTabs, LayoutsAndMarksAreSavedBesideTheTrace) {
  OpenRecording();
  const std::string saved = scratch.PathOf("made.dat.stallscope.json");
  workspace().sidecar().Flush();
  EXPECT_FALSE(std::filesystem::exists(saved));
  Click(PanelOf("marks").findChild<QToolButton*>("×"));
  Panel& panel = AddToNewWindow("System Activity", "input");
  Filter(panel, "action=move");
  Drag(&panel.graph(), At(panel.graph(), 300), At(panel.graph(), 500));
  const TimeRange marked = View().selected_range.value();
  Press(&panel.graph(), Qt::Key_M);
  Click(CurrentWindow().findChild<QWidget*>("mark_strip"), At(panel.graph(), 400), Qt::RightButton);
  Choose("Rename Mark…");
  window->findChild<QInputDialog*>()->setTextValue("<b>Hitch</b>");
  window->findChild<QInputDialog*>()->accept();

  OpenFile(scratch.PathOf("made.dat"));
  workspace().tabs().setCurrentWidget(&Find<QWidget>("analysis"));
  EXPECT_THAT(Cells(PanelOf("input").table(), 0), ElementsAre("move"));
  Click(CurrentWindow().findChild<QWidget*>("mark_strip"), At(PanelOf("input").graph(), 400));
  EXPECT_EQ(View().selected_range, marked);
  Screenshot("analysis-marks");
  Choose("Analysis Overview");
  EXPECT_THAT(PanelTitles(), ::testing::Not(Contains("Marks")));
  EXPECT_THAT(ReadFile(saved), HasSubstr("<b>Hitch</b>"));
  EXPECT_EQ(ReadFile(scratch.PathOf("made.dat")), FrozenRecording("v1-made.dat"));
}

// The first graph is as version 1 writes it, which must always open.
TEST_F(AnalysisTabs, TakesWhatItCanOfASavedLayout) {
  scratch.Write("made.dat.stallscope.json", R"({"version": 1, "sql": 7,
    "marks": [{"start_ns": 9223372036854775807, "end_ns": -5}, "x"],
    "analysis": {"current": 99, "windows": [7, {"title": "Mine", "graphs": [
      {"table": "focus", "groups": ["pid"], "columns": ["duration:max"], "sort": "duration:max", "descending": false,
       "filter": "pid>0", "graph": "lanes", "shows_graph": true, "shows_table": true},
      {"table": "input", "groups": [1, "nothing"], "columns": {}, "graph": "stacked", "filter": "\""},
      {"table": "of a later release"}, null]}]}})");
  OpenFile(scratch.Write("made.dat", FrozenRecording("v1-made.dat")));
  workspace().tabs().setCurrentWidget(&Find<QWidget>("analysis"));
  EXPECT_THAT(PanelTitles(), ElementsAre("Window in Focus", "Input"));
  EXPECT_THAT(Cells(PanelOf("focus").table(), 0), ElementsAre("20", "10"));
  EXPECT_THAT(Cells(PanelOf("input").table(), 0), ElementsAre("key down", "move"));
  EXPECT_FALSE(CurrentWindow().findChild<QWidget*>("mark_strip")->isVisible());
}

TEST_F(AnalysisTabs, ASavedFilterStillFindsALabelThatHadItsNumberTwice) {
  scratch.Write("made.json.stallscope.json", R"x({"version": 1, "analysis": {"windows": [{"graphs": [
      {"table": "threads", "groups": ["thread"], "shows_table": true, "filter":
       "process=\"process 15524 (15524)\" and thread!=\"thread 5555 (python) (5555)\" and thread!=\"thread 1 (python) (2)\""},
      {"table": "processes", "groups": ["process"], "shows_table": true, "filter":
       "process~process and process!=\"process 7 (7)\" and process!=\"process 15524 (8)\""}]}]}})x");
  OpenFile(scratch.Write("made.json", R"([
      {"ph":"M","pid":15524,"tid":5555,"name":"thread_name","args":{"name":"python"}},
      {"ph":"X","name":"a","pid":15524,"tid":5555,"ts":1,"dur":5},
      {"ph":"M","pid":15524,"tid":2,"name":"thread_name","args":{"name":"python"}},
      {"ph":"X","name":"d","pid":15524,"tid":2,"ts":1,"dur":5},
      {"ph":"X","name":"b","pid":15524,"tid":6,"ts":1,"dur":5},
      {"ph":"X","name":"c","pid":7,"tid":7,"ts":1,"dur":5}])"));
  workspace().tabs().setCurrentWidget(&Find<QWidget>("analysis"));
  EXPECT_THAT(Cells(PanelOf("threads").table(), 0), ElementsAre("python (2)", "thread 6"));
  EXPECT_THAT(Cells(PanelOf("processes").table(), 0), ElementsAre("process 15524"));
}

TEST_F(AnalysisTabs, SqlRunsHighlightsExportsAndCanBeCancelled) {
  OpenRecording();
  Choose("SQL Query");
  Screenshot("analysis-sql");
  auto& editor = Find<QPlainTextEdit>("sql_editor");
  auto& rows = static_cast<LinesView&>(Find<QTreeView>("sql_rows"));
  const auto status = [&] { return Find<QWidget>("sql").findChild<QLabel*>("hint")->text().toStdString(); };
  const auto run = [&](const char* text) {
    editor.selectAll();
    QTest::keyClicks(&editor, text);
    QTest::keyClick(&editor, Qt::Key_Return, Qt::ControlModifier);
  };
  run("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT count(*) FROM n");
  EXPECT_TRUE(workspace().is_busy());
  Click(&Find<QPushButton>("sql_cancel"));
  EXPECT_EQ(status(), "Cancelled");
  run("SELECT * FROM nowhere");
  Settle();
  EXPECT_THAT(status(), HasSubstr("no such table"));
  run("SELECT min(start_ns) AS start_ns, max(end_ns) AS end_ns, (SELECT count(*) FROM causes) "
      "FROM zones AS z, critical_path(z.tid, z.ts, z.ts + z.dur) WHERE name = 'Update'");
  Settle();
  Click(rows.viewport(), CellBox(rows, 0, 0).center());
  ASSERT_NE(View().highlight, nullptr) << status();
  EXPECT_THAT(View().highlight->ranges, ElementsAre(TimeRange{110, 190}));
  run("SELECT name, ts, dur FROM zones ORDER BY ts");
  Settle();
  EXPECT_THAT(status(), StartsWith("2 rows"));
  EXPECT_THAT(Cells(rows, 0), ElementsAre("Frame", "Update"));
  Click(rows.viewport(), CellBox(rows, 0, 0).center());
  EXPECT_THAT(View().highlight->ranges, ElementsAre(TimeRange{100, 600}));
  Click(&Find<QPushButton>("sql_export"));
  SaveAs(scratch.PathOf("zones.csv"));
  EXPECT_EQ(ReadFile(scratch.PathOf("zones.csv")), "name,ts,dur\nFrame,100,500\nUpdate,110,80\n");
}

}  // namespace
}  // namespace stallscope::viewer::tabs
