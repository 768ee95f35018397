// Drives the recorder window offscreen. The tests that record use the real kernel.
#include "viewer/recorder/recorder_window.h"

#include <unistd.h>

#include <QApplication>
#include <QClipboard>
#include <QMessageBox>
#include <QProcess>
#include <QTest>

#include "support/traces.h"
#include "viewer/recorder/attach_dialog.h"
#include "viewer/widgets/appearance.h"
#include "viewer/window/main_window.h"

namespace stallscope::viewer {
namespace {

using namespace stallscope::testing;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Pair;
using ::testing::SizeIs;
using ::testing::UnorderedElementsAre;

bool Eventually(const std::function<bool()>& condition) { return QTest::qWaitFor(condition, 120'000); }

// A process counts as started before the kernel has given it its name and its command, so the shell must
// speak.
void StartWaitingShell(QProcess& process, const QString& program, const QString& word) {
  process.start(program, {"-c", "echo; read line", word});
  ASSERT_TRUE(process.waitForReadyRead(120'000));
}

class Recorder : public ::testing::Test {
 protected:
  Recorder() {
    static const QApplication* const application = [] {
      qputenv("QT_QPA_PLATFORM", "offscreen");
      for (const char* name : {"DISPLAY", "WAYLAND_DISPLAY"})
        qunsetenv(name);  // The desktop keeps its hotkey.
      static int count = 1;
      static char name[] = "recorder_window_test";
      static char* words[] = {name};
      return new QApplication(count, words);
    }();
    application->setOrganizationName("stallscope-test");
    QSettings::setPath(QSettings::NativeFormat, QSettings::UserScope,
                       QString::fromStdString(scratch.PathOf("settings")));
    qputenv("STALLSCOPE_TRACES", scratch.PathOf("traces").c_str());
    SetUpAppearance();
    Restart();
  }

  void Restart() {
    window.emplace(nullptr, [this](const QString& path, OpenAs open_as) {
      opened.emplace_back(path.toStdString(), open_as);
    });
    window->programs = FolderOfThisProgram().parent_path();
    window->show();
    Focus(Find<QTreeWidget>());
  }

  void Focus(QWidget* widget) {
    window->activateWindow();
    ASSERT_TRUE(QTest::qWaitForWindowActive(&*window, 120'000));
    widget->setFocus();
  }

  template <typename Widget>
  Widget* Find(const QString& name = {}) {
    auto* widget = window->findChild<Widget*>(name);
    if (widget == nullptr) throw std::runtime_error("no such widget: " + name.toStdString());
    return widget;
  }

  QPushButton* Button(const QString& text) {
    for (QPushButton* button : window->findChildren<QPushButton*>()) {
      if (button->text().remove('&') == text) return button;
    }
    throw std::runtime_error("no such button: " + text.toStdString());
  }

  std::string Label(const char* name) { return Find<QLabel>(name)->text().toStdString(); }
  QTreeWidget* List() { return Find<QTreeWidget>("traces"); }

  std::vector<std::string> Files() const {
    std::vector<std::string> names;
    for (const QString& name : QDir(scratch.PathOf("traces").c_str()).entryList(QDir::Files | QDir::Hidden))
      names.push_back(name.toStdString());
    return names;
  }

  void AddTraces(const std::vector<std::string>& names) {
    std::filesystem::create_directory(scratch.PathOf("traces"));
    for (const std::string& name : names) scratch.Write("traces/" + name, "content");
    Restart();
  }

  void Select(const QString& name) {
    List()->setCurrentItem(List()->findItems(name, Qt::MatchExactly).at(0));
  }

  void Rename(const QString& name) {
    Focus(List());
    QTest::keyClick(List(), Qt::Key_F2);
    auto* editor = qobject_cast<QLineEdit*>(QApplication::focusWidget());
    ASSERT_NE(editor, nullptr);
    QTest::keyClicks(editor, name);
    QTest::keyClick(editor, Qt::Key_Return);
    ASSERT_TRUE(Eventually([&] { return QApplication::focusWidget() == List(); }));
  }

  ScratchFolder scratch;
  std::vector<std::pair<std::string, OpenAs>> opened;
  std::optional<RecorderWindow> window;
};

TEST_F(Recorder, SaysThatThereAreNoTracesAndOffersNothingToDoWithOne) {
  EXPECT_TRUE(Find<QLabel>("empty")->isVisible());
  EXPECT_FALSE(Find<QPlainTextEdit>()->isEnabled());
  for (const QAction* action : List()->actions()) EXPECT_FALSE(action->isEnabled());
  EXPECT_FALSE(Button("Save Trace Buffers")->isEnabled());
  EXPECT_FALSE(Button("Cancel Tracing")->isEnabled());
}

TEST_F(Recorder, ListsTracesThatOtherProgramsAddAndRemove) {
  AddTraces({"a.dat", "a.txt", "b.dat.part"});
  EXPECT_EQ(List()->topLevelItemCount(), 1);
  EXPECT_FALSE(Find<QLabel>("empty")->isVisible());
  const std::string added = scratch.Write("traces/c.etl", "content");
  EXPECT_TRUE(Eventually([&] { return List()->topLevelItemCount() == 2; }));
  std::filesystem::remove(added);
  EXPECT_TRUE(Eventually([&] { return List()->topLevelItemCount() == 1; }));
}

TEST_F(Recorder, OpensByDoubleClickOrForTheGpuQueues) {
  AddTraces({"a.dat"});
  const QPoint row = List()->visualItemRect(List()->topLevelItem(0)).center();
  QTest::mouseClick(List()->viewport(), Qt::LeftButton, {}, row);
  QTest::mouseDClick(List()->viewport(), Qt::LeftButton, {}, row);
  QTest::keyClick(List(), Qt::Key_E, Qt::ControlModifier);
  QTest::keyClick(List(), Qt::Key_G, Qt::ControlModifier);
  QTest::keyClick(List(), Qt::Key_C, Qt::ControlModifier);
  const std::string path = scratch.PathOf("traces/a.dat");
  EXPECT_THAT(opened, ElementsAre(Pair(path, OpenAs::kAnswer), Pair(path, OpenAs::kAnalysis),
                                  Pair(path, OpenAs::kGpuQueues)));
  EXPECT_EQ(QApplication::clipboard()->text().toStdString(), path);
}

TEST_F(Recorder, KeepsEachTracesNotesPrivatelyBesideIt) {
  AddTraces({"a.dat", "b.dat"});
  Select("a");
  QTest::keyClicks(Find<QPlainTextEdit>(), "first");
  Select("b");
  QTest::keyClicks(Find<QPlainTextEdit>(), "second");
  Restart();
  EXPECT_EQ(ReadFile(scratch.PathOf("traces/b.txt")), "second");
  using std::filesystem::perms;
  EXPECT_EQ(std::filesystem::status(scratch.PathOf("traces/a.txt")).permissions(),
            perms::owner_read | perms::owner_write);
  Select("a");
  EXPECT_EQ(Find<QPlainTextEdit>()->toPlainText().toStdString(), "first");
  Find<QPlainTextEdit>()->clear();
  EXPECT_TRUE(Eventually([&] { return !std::filesystem::exists(scratch.PathOf("traces/a.txt")); }));
}

TEST_F(Recorder, ANewTraceDoesNotTakeTheNotesThatAreBeingTyped) {
  AddTraces({"a.dat"});
  Select("a");
  Focus(Find<QPlainTextEdit>());
  static_cast<TraceList*>(List()->parent())->Select(scratch.Write("traces/b.dat", "content").c_str());
  EXPECT_EQ(List()->currentItem()->text(0).toStdString(), "a");
}

TEST_F(Recorder, RenamesATraceWithItsNotesAndNeverOverAnother) {
  AddTraces({"a.dat", "a.dat.stallscope.json", "b.dat"});
  Select("a");
  QTest::keyClicks(Find<QPlainTextEdit>(), "note");
  Rename("b");
  EXPECT_THAT(Label("message"), HasSubstr("is taken"));
  Rename("../c");
  EXPECT_THAT(Label("message"), HasSubstr("slash"));
  Rename("menu v1.2");
  EXPECT_THAT(Files(), UnorderedElementsAre("b.dat", "menu v1.2.dat", "menu v1.2.txt",
                                            "menu v1.2.dat.stallscope.json"));
  EXPECT_EQ(Find<QPlainTextEdit>()->toPlainText().toStdString(), "note");
  EXPECT_THAT(opened, IsEmpty());
}

TEST_F(Recorder, TheMainWindowFollowsTheOpenTraceThroughARenameAndADelete) {
  AddTraces({"a.dat"});
  const std::string path =
      scratch.Write("traces/a.dat", R"([{"ph":"X","name":"z","pid":1,"tid":1,"ts":1,"dur":5}])");
  MainWindow viewer;
  viewer.Open({path});
  ASSERT_TRUE(Eventually([&] { return viewer.workspace().view() != nullptr; }));
  viewer.workspace().sidecar().Set("key", 1);
  RecorderWindow& recorder = viewer.ShowRecorder();
  auto* list = recorder.findChild<QTreeWidget*>();
  list->topLevelItem(0)->setText(0, "b");
  ASSERT_TRUE(Eventually([&] { return viewer.windowTitle().startsWith("b.dat"); }));
  EXPECT_EQ(viewer.workspace().sidecar().Get("key"), 1);
  EXPECT_THAT(Files(), UnorderedElementsAre("b.dat", "b.dat.stallscope.json"));

  list->setCurrentItem(list->topLevelItem(0));
  for (QAction* action : list->actions()) {
    if (action->shortcut() == QKeySequence(QKeySequence::Delete)) action->trigger();
  }
  auto* box = recorder.findChild<QMessageBox*>();
  ASSERT_NE(box, nullptr);
  for (QAbstractButton* button : box->buttons()) {
    if (button->text() == "Delete") button->click();
  }
  EXPECT_EQ(viewer.workspace().view(), nullptr);
  EXPECT_THAT(Files(), IsEmpty());
}

TEST_F(Recorder, DeletesATraceAndItsNotesOnlyWhenConfirmed) {
  AddTraces({"a.dat", "a.txt", "a.dat.stallscope.json", "b.dat"});
  Select("a");
  QTest::keyClick(List(), Qt::Key_Delete);
  Find<QMessageBox>()->button(QMessageBox::Cancel)->click();
  ASSERT_TRUE(Eventually([&] { return window->findChild<QMessageBox*>() == nullptr; }));
  EXPECT_THAT(Files(), SizeIs(4));
  Focus(List());
  QTest::keyClicks(Find<QPlainTextEdit>(), "not yet saved");
  QTest::keyClick(List(), Qt::Key_Delete);
  Button("Delete")->click();
  Restart();
  EXPECT_THAT(Files(), ElementsAre("b.dat"));
}

TEST_F(Recorder, KeepsItsOptionsButNeverTheKeyLogger) {
  const auto read = [&] { return static_cast<RecorderOptions*>(Find<QComboBox>("mode")->parent())->Read(); };
  EXPECT_EQ(read().input, record::Input::kOff);
  EXPECT_EQ(read().duration, 300 * kSecond);
  Find<QComboBox>("mode")->setCurrentIndex(1);
  Find<QLineEdit>("zone")->setText("Frame");
  Find<QLineEdit>("command")->setText("game \"two words\"");
  Find<QLineEdit>("probes")->setText("libz:inflate; World::Step(int, float) ;");
  Find<QComboBox>("sampling")->setCurrentIndex(1);
  Find<QComboBox>("input")->setCurrentIndex(2);
  EXPECT_EQ(read().input, record::Input::kFull);
  EXPECT_TRUE(Find<QLabel>("warning")->isVisible());
  Restart();
  const record::Options options = read();
  EXPECT_EQ(options.input, record::Input::kPrivate);
  EXPECT_EQ(options.ring_bytes, 256U << 20);
  EXPECT_EQ(options.duration, std::nullopt);
  EXPECT_EQ(options.samples_per_second, 8000U);
  EXPECT_THAT(options.command, ElementsAre("game", "two words"));
  EXPECT_THAT(options.probes, ElementsAre("libz:inflate", "World::Step(int, float)"));
  ASSERT_THAT(options.save_when, SizeIs(1));
  EXPECT_EQ(options.save_when[0].limit, 25 * kMs);
}

TEST_F(Recorder, GivesAPipelineAShellAndAPlainCommandNone) {
  const auto words_of = [&](const char* line) {
    Find<QLineEdit>("command")->setText(line);
    return static_cast<RecorderOptions*>(Find<QLineEdit>("command")->parent())->Read().command;
  };
  for (const char* line :
       {"find . | sort|gzip", "make && ./test", "a; b", "a > out", "a 2>log", "sh -c 'a b'"})
    EXPECT_THAT(words_of(line), ElementsAre("/bin/sh", "-c", line));
  EXPECT_THAT(words_of("grep \"a | b\" Bob's x?y&z"), ElementsAre("grep", "a | b", "Bob's", "x?y&z"));
}

TEST_F(Recorder, SaysWhyItCannotStartAndLeavesNoFile) {
  window->programs = scratch.PathOf("nowhere");
  Button("Start Tracing")->click();
  ASSERT_TRUE(Eventually([&] { return Button("Start Tracing")->isEnabled(); }));
  EXPECT_THAT(Label("message"), AllOf(HasSubstr("Cannot start"), HasSubstr("stallscope-helper")));
  EXPECT_THAT(Files(), IsEmpty());
}

TEST_F(Recorder, AttachPrefersAProcessOfThatNameToOneThatMentionsIt) {
  const QString name = QString("game%1").arg(getpid());
  const QString program = scratch.PathOf(name.toStdString()).c_str();
  ASSERT_TRUE(QFile::link("/bin/sh", program));
  QProcess game;
  QProcess newer;
  StartWaitingShell(game, program, "sh");
  StartWaitingShell(newer, "/bin/sh", name);
  std::vector<int64_t> chosen;
  for (const bool goes_up : {false, true}) {
    auto* dialog = new AttachDialog(&*window, [&](int32_t pid, const QString&) { chosen.push_back(pid); });
    dialog->open();
    ASSERT_TRUE(QTest::qWaitForWindowActive(dialog, 120'000));
    auto* filter = dialog->findChild<QLineEdit*>();
    QTest::keyClicks(filter, name);
    if (goes_up) QTest::keyClick(filter, newer.processId() > game.processId() ? Qt::Key_Up : Qt::Key_Down);
    QTest::keyClick(filter, Qt::Key_Return);
  }
  EXPECT_THAT(chosen, ElementsAre(game.processId(), newer.processId()));
}

class Recording : public Recorder {
 protected:
  void SetUp() override {
    SKIP_WITHOUT("root", geteuid() == 0);
    SKIP_WITHOUT("tracefs", RunProgram({"/usr/bin/env", "unshare", "-m", "mount", "-t", "tracefs", "none",
                                        scratch.PathOf("")})
                                    .status == 0);
  }

  bool HasEnded() { return Button("Start Tracing")->isEnabled(); }
  void WaitForEvents() {
    ASSERT_TRUE(Eventually([&] { return HasEnded() || Label("status").ends_with(" lost"); }));
    ASSERT_FALSE(HasEnded()) << Label("message");
  }
  void Start() {
    Button("Start Tracing")->click();
    WaitForEvents();
  }
  void WaitForEnd() {
    ASSERT_TRUE(Eventually([&] { return HasEnded(); }));
  }
};

TEST_F(Recording, ShowsTheGrowingSizeThenSavesAndOpens) {
  Start();
  EXPECT_THAT(Label("status"), HasSubstr("on disk"));
  const std::string before = Label("status");
  EXPECT_TRUE(Eventually([&] { return Label("status") != before; }));
  EXPECT_EQ(List()->topLevelItemCount(), 0);
  Button("Save Trace Buffers")->click();
  EXPECT_EQ(Label("status"), "Saving…");
  WaitForEnd();
  ASSERT_THAT(opened, SizeIs(1));
  EXPECT_EQ(Open({opened[0].first})->info.recording_version, 1U);
  EXPECT_EQ(List()->currentItem(), List()->topLevelItem(0));
  EXPECT_THAT(Files(), SizeIs(1));
}

TEST_F(Recording, CancelLeavesNothing) {
  Start();
  Button("Cancel Tracing")->click();
  WaitForEnd();
  EXPECT_EQ(Label("message"), "Cancelled.");
  EXPECT_THAT(Files(), IsEmpty());
  EXPECT_THAT(opened, IsEmpty());
}

TEST_F(Recording, ACircularBufferGoesOnAfterASaveThatCancelKeeps) {
  Find<QComboBox>("mode")->setCurrentIndex(1);
  Start();
  Button("Save Trace Buffers")->click();
  ASSERT_TRUE(Eventually([&] { return Label("message").starts_with("Saved"); }));
  EXPECT_FALSE(HasEnded());
  Button("Cancel Tracing")->click();
  WaitForEnd();
  EXPECT_THAT(Files(), ElementsAre(EndsWith("-1.dat")));
}

TEST_F(Recording, StopsAndOpensWhenTheAttachedProcessExits) {
  const QString name = QString("game%1").arg(getpid());
  QProcess game;
  StartWaitingShell(game, "/bin/sh", name);
  Button("Attach to Process…")->click();
  Find<QDialog>()->findChild<QLineEdit*>()->setText(name);
  ASSERT_TRUE(Button("Attach")->isEnabled());
  Button("Attach")->click();
  WaitForEvents();
  EXPECT_THAT(Label("status"), HasSubstr("Attached to sh (" + std::to_string(game.processId()) + ")"));
  game.closeWriteChannel();
  WaitForEnd();
  EXPECT_THAT(opened, ElementsAre(Pair(EndsWith(".dat"), OpenAs::kAnswer))) << Label("message");
}

TEST_F(Recording, SaysThatTheLaunchedCommandFailed) {
  Find<QLineEdit>("command")->setText("sh -c \"exit 3\"");
  Find<QCheckBox>("open")->setChecked(false);
  Button("Start Tracing")->click();
  WaitForEnd();
  EXPECT_THAT(Label("message"), AllOf(HasSubstr("Saved"), HasSubstr("“sh” ended with status 3.")));
  EXPECT_THAT(opened, IsEmpty());
}

TEST_F(Recording, SavingLeavesTheLaunchedProgramRunning) {
  const QString go = QString::fromStdString(scratch.PathOf("go"));
  Find<QLineEdit>("command")->setText(
      QString("sh -c \"for i in $(seq 600); do rm $0 2>/dev/null && exit; sleep 0.1; done\" %1").arg(go));
  Start();
  Button("Save Trace Buffers")->click();
  WaitForEnd();
  EXPECT_THAT(opened, SizeIs(1));
  scratch.Write("go", "");
  EXPECT_TRUE(QTest::qWaitFor([&] { return !QFile::exists(go); }, 30'000));
}

TEST_F(Recording, ClosingTheWindowOrQuittingStopsAndSaves) {
  Start();
  window->close();
  WaitForEnd();
  EXPECT_THAT(opened, SizeIs(1));
  window->show();
  Start();
  window.reset();
  ASSERT_THAT(Files(), SizeIs(2));
  for (const std::string& name : Files())
    EXPECT_FALSE(ReadFile(scratch.PathOf("traces/" + name)).starts_with("Stallscope journal"));
}

}  // namespace
}  // namespace stallscope::viewer
