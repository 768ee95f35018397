// What all parts of the main window share: opening, commands, the zoom's history, and what is saved.
#include <QApplication>
#include <QJsonArray>
#include <QMimeData>
#include <QPlainTextEdit>
#include <QThread>

#include "demo.h"
#include "support/window.h"
#include "viewer/stored/notes.h"
#include "viewer/stored/recent_files.h"
#include "viewer/window/command_search.h"
#include "viewer/workspace/time_plot.h"
#include "viewer/workspace/zoom_history.h"

namespace stallscope::viewer {
namespace {

using namespace stallscope::testing;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

using ::testing::StartsWith;

TEST(ZoomHistory, TakesABurstOfChangesForOneStep) {
  ZoomHistory history;
  history.Note({0, 100}, 0);
  for (const Time end : {90, 80, 70}) history.Note({0, end}, (100 - end) * kMs);
  history.Note({0, 10}, kSecond);
  EXPECT_EQ(history.Back(), TimeRange(0, 70));
  EXPECT_EQ(history.Back(), TimeRange(0, 100));
  EXPECT_EQ(history.Back(), std::nullopt);
  EXPECT_EQ(history.Forward(), TimeRange(0, 70));
  history.Note({0, 70}, kSecond);
  EXPECT_TRUE(history.can_go_forward());
  history.Note({5, 6}, kSecond + 1);
  EXPECT_EQ(history.Forward(), std::nullopt);
  EXPECT_EQ(history.Back(), TimeRange(0, 70));
}

class Shell : public WindowTest {
 protected:
  std::string WriteDemo(const char* name) { return scratch.Write(name, demo::MakeDemo().ToEtl({})); }
  void AwaitTrace(const char* name) {
    ASSERT_TRUE(QTest::qWaitFor([&] { return window->windowTitle().startsWith(name); }, 60'000));
    Settle();
  }
  std::vector<std::string> CommandsIn(const QString& menu) {
    std::vector<std::string> names;
    for (const MenuCommand& command : ListCommands(*window->menuBar())) {
      if (command.menu == menu) names.push_back(command.name.toStdString());
    }
    return names;
  }
  bool Drop(const QUrl& url) {
    QMimeData data;
    data.setUrls({url});
    QDragEnterEvent enter({9, 9}, Qt::MoveAction | Qt::CopyAction, &data, Qt::LeftButton, Qt::ShiftModifier);
    enter.ignore();
    QApplication::sendEvent(&*window, &enter);
    if (!enter.isAccepted()) return false;
    QDropEvent drop({9, 9}, Qt::MoveAction | Qt::CopyAction, &data, Qt::LeftButton, Qt::ShiftModifier);
    QApplication::sendEvent(&*window, &drop);
    return drop.dropAction() == Qt::CopyAction;
  }
};

TEST_F(Shell, OpensADroppedFileAndOffersItAgainAfterARestart) {
  window->show();
  EXPECT_FALSE(Drop(QUrl("https://example.invalid/a.etl")));
  ASSERT_TRUE(Drop(QUrl::fromLocalFile(WriteDemo("R&D #1.etl").c_str())));
  AwaitTrace("R&D #1.etl");
  for (const char* name : {"gone.etl", "last.etl"}) OpenFile(WriteDemo(name));
  std::filesystem::remove(scratch.PathOf("gone.etl"));

  window.emplace();
  const std::vector<std::string> recent = CommandsIn("File › Open Recent");
  ASSERT_THAT(recent, ElementsAre(StartsWith("last.etl"), StartsWith("R&D #1.etl"), "Clear the List"));
  const std::vector<MenuCommand> commands = ListCommands(*window->menuBar());
  std::ranges::find(commands, QString::fromStdString(recent[1]), &MenuCommand::name)->action->trigger();
  AwaitTrace("R&D #1.etl");
}

TEST_F(Shell, UndoesAZoomWhicheverPanelHasTheFocus) {
  OpenFile(WriteDemo("demo.etl"));
  const TimeRange whole = View().range();
  QTest::keyClick(&window->findings(), Qt::Key_A);
  const TimeRange zoomed = View().range();
  ASSERT_LT(zoomed.length(), whole.length());
  QTest::keyClick(&window->findings(), Qt::Key_Backspace);
  EXPECT_EQ(View().range(), whole);
  QTest::keyClick(&window->timeline(), Qt::Key_Right, Qt::AltModifier);
  EXPECT_EQ(View().range(), zoomed);
  OpenFile(WriteDemo("other.etl"));
  EXPECT_THROW(Choose("Undo Zoom"), std::runtime_error);
}

TEST_F(Shell, FindsACommandByItsWordsAndRunsIt) {
  OpenFile(WriteDemo("demo.etl"));
  QTest::keyClick(&*window, Qt::Key_K, Qt::ControlModifier);
  auto* words = Find<QDialog>("command search").findChild<QLineEdit*>();
  auto* list = Find<QDialog>("command search").findChild<QTreeWidget*>();
  QTest::keyClicks(words, "zoom");
  Screenshot("command-search");
  QTest::keyClicks(words, " nonsense");
  QTest::keyClick(words, Qt::Key_Return);
  EXPECT_TRUE(words->isVisible());
  words->clear();
  QTest::keyClicks(words, "VIEW threads that ran");
  ASSERT_EQ(list->topLevelItemCount(), 1);
  words->clear();
  QTest::keyClicks(words, "threads zone");
  QTest::keyClick(words, Qt::Key_Down);
  EXPECT_EQ(list->currentItem()->text(0).toStdString(), "Threads with Any Zone in View");
  QTest::keyClick(words, Qt::Key_Return);
  EXPECT_EQ(View().level(), 4);
}

TEST_F(Shell, ListsEveryKeyAndGivesNoneTwoMeanings) {
  OpenFile(WriteDemo("demo.etl"));
  Choose("Keys and Mouse");
  Screenshot("keys");
  const std::string text = Find<QTextBrowser>("keys").toPlainText().toStdString();
  EXPECT_THAT(text, AllOf(HasSubstr("Ctrl+Z\nZoom to Selection"), HasSubstr("Ctrl+E\n"), HasSubstr("Wheel")));
  std::set<QKeySequence> taken;
  for (const MenuCommand& command : ListCommands(*window->menuBar())) {
    for (const QKeySequence& keys : command.action->shortcuts())
      EXPECT_TRUE(taken.insert(keys).second) << command.name.toStdString();
  }
}

TEST_F(Shell, KeepsNotesBesideTheTraceButNotInALongTextOfTheSameName) {
  const std::string trace = WriteDemo("demo.etl");
  scratch.Write("demo.txt", "From the recorder.");
  OpenFile(trace);
  Choose("Notes");
  Find<QPlainTextEdit>("notes").moveCursor(QTextCursor::End);
  QTest::keyClicks(&Find<QPlainTextEdit>("notes"), " A zoom key: a");
  const std::string report(2 << 20, 'x');
  scratch.Write("other.txt", report);
  OpenFile(WriteDemo("other.etl"));
  EXPECT_EQ(ReadFile(scratch.PathOf("demo.txt")), "From the recorder. A zoom key: a");
  QTest::keyClicks(&Find<QPlainTextEdit>("notes"), "mine");
  window.reset();
  EXPECT_EQ(ReadFile(scratch.PathOf("other.etl.notes.txt")), "mine");
  EXPECT_TRUE(ReadFile(scratch.PathOf("other.txt")) == report);
  EXPECT_EQ(NotesPath("/a/trace.txt"), "/a/trace.txt.notes.txt");
}

TEST_F(Shell, WritesNothingBesideATraceThatIsOnlyLookedAt) {
  OpenFile(WriteDemo("demo.etl"));
  for (int tab = 0; tab < workspace().tabs().count(); ++tab) {
    workspace().tabs().setCurrentIndex(tab);
    Settle();
  }
  window.reset();
  EXPECT_FALSE(std::filesystem::exists(scratch.PathOf("demo.etl.stallscope.json")));
}

// As the first release wrote them. They must always open.
TEST_F(Shell, OpensTheFirstReleasesSettingsNotesAndSidecarWhole) {
  const std::string trace = WriteDemo("demo.etl");
  const std::string saved = R"({"version": 1, "sql": "select 42",
    "marks": [{"name": "Hitch", "start_ns": 200000000, "end_ns": 230000000}],
    "marked_events": [{"ts": 5000000, "cpu": 0, "tid": 4204, "event_id": 36, "nth": 0, "name": "CSwitch"}],
    "concurrency": {"process": "process:4200", "lanes": {"process:4200": {"hidden": ["thread:4208"]}}},
    "analysis": {"current": 0, "windows": [{"title": "Mine", "graphs": [{"table": "cpu-precise",
      "groups": ["process"], "columns": ["count"], "sort": "count", "descending": true, "filter": "",
      "graph": "stacked", "shows_graph": true, "shows_table": true}]}]}})";
  const std::string sidecar = scratch.Write("demo.etl.stallscope.json", saved);
  scratch.Write("demo.txt", "The third frame.");
  window.reset();
  QSettings settings;
  for (const char* option : {"options/dark", "options/vsync", "options/fit_heights", "options/track_mouse"})
    settings.setValue(option, true);
  settings.setValue("recent/size", 1);
  settings.setValue("recent/1/files", QString::fromStdString(trace));
  window.emplace();
  window->ShowAsLeft();
  EXPECT_EQ(RecentCaptures(), QList<QStringList>{{QString::fromStdString(trace)}});

  OpenFile(trace);
  EXPECT_TRUE(View().options.dark && View().options.fit_heights && window->timeline().tracks_mouse);
  EXPECT_EQ(View().vsync_lines.size(), 1);
  EXPECT_TRUE(std::ranges::any_of(View().event_lines, [](const auto& lines) {
    return std::ranges::count(*lines, 5 * kMs, &timeline::EventLine::ts) == 1;
  }));
  for (int tab = 0; tab < workspace().tabs().count(); ++tab) {
    workspace().tabs().setCurrentIndex(tab);
    Settle();
  }
  std::vector<std::string> texts;
  for (const QPlainTextEdit* editor : window->findChildren<QPlainTextEdit*>())
    texts.push_back(editor->toPlainText().toStdString());
  EXPECT_THAT(texts, ::testing::IsSupersetOf({"select 42", "The third frame."}));
  EXPECT_EQ(Find<QTabWidget>("analysis_windows").tabText(0), "Mine");
  EXPECT_FALSE(Find<QWidget>("mark_strip").isHidden());
  window.reset();
  EXPECT_EQ(ReadFile(sidecar), saved);
}

TEST_F(Shell, KeepsTheKeysOfASidecarThatItDoesNotKnow) {
  const QString trace = scratch.PathOf("a.etl").c_str();
  scratch.Write("a.etl.stallscope.json", R"({"version": 1, "later": [1, 2]})");
  Sidecar sidecar([](const QString& message) { ADD_FAILURE() << message.toStdString(); });
  sidecar.Open(trace);
  sidecar.Set("ours", "text");
  sidecar.Open(trace);
  EXPECT_EQ(sidecar.Get("ours"), "text");
  EXPECT_EQ(sidecar.Get("later"), QJsonArray({1, 2}));
  for (const char* key : {"ours", "later"}) sidecar.Set(key, {});
  sidecar.Flush();
  EXPECT_FALSE(QFile::exists(Sidecar::PathFor(trace)));
}

TEST_F(Shell, LeavesASidecarThatItCannotReadAsItIs) {
  for (const auto& [content, cause] : {std::pair(R"({"version": 2, "a": 1})", "later release"),
                                       {R"({"version": 1, "a)", "unterminated"},
                                       {"[]", "not ours"}}) {
    const std::string path = scratch.Write("a.etl.stallscope.json", content);
    std::string told;
    Sidecar sidecar([&](const QString& message) { told = message.toStdString(); });
    sidecar.Open(scratch.PathOf("a.etl").c_str());
    sidecar.Set("ours", 1);
    sidecar.Flush();
    EXPECT_THAT(told, HasSubstr(cause));
    EXPECT_EQ(ReadFile(path), content);
  }
}

TEST_F(Shell, SharesTheRangeAndTheSelectionBetweenPictures) {
  OpenFile(WriteDemo("demo.etl"), {.from = 100 * kMs, .to = 200 * kMs});
  Ruler ruler(workspace(), 100, 100);
  ruler.resize(1200, 30);
  ruler.show();
  QTest::mousePress(&ruler, Qt::LeftButton, {}, {300, 9});
  QTest::mouseMove(&ruler, {600, 9});
  QTest::mouseRelease(&ruler, Qt::LeftButton, {}, {600, 9});
  Choose("Zoom to Selection");
  EXPECT_NEAR(View().range().start - View().trace().info.range.start, 120 * kMs, 10);
  EXPECT_NEAR(View().range().length(), 30 * kMs, 10);
}

TEST_F(Shell, ShowsSlowWorkAndCancelsIt) {
  OpenFile(WriteDemo("demo.etl"));
  bool was_cancelled = false;
  bool has_posted = false;
  {
    BackgroundJob job;
    workspace().Run(
        job, "Sorting",
        [&](const BackgroundJob::Handle& handle) {
          while (handle.Report(0.5)) QThread::msleep(1);
          handle.Post([&] { has_posted = true; });
        },
        &*window, [&] { was_cancelled = true; });
    auto& jobs = Find<QWidget>("jobs");
    ASSERT_TRUE(QTest::qWaitFor(
        [&] { return jobs.isVisible() && jobs.findChild<QProgressBar*>()->value() == 50; }, 60'000));
    EXPECT_EQ(jobs.findChild<QLabel*>()->text(), "Sorting…");
    jobs.findChild<QToolButton*>()->click();
    QTest::qWait(20);
  }
  EXPECT_TRUE(was_cancelled);
  EXPECT_FALSE(has_posted);
}

}  // namespace
}  // namespace stallscope::viewer
