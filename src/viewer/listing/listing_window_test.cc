// Drives the Event Listing in the real window. The counts are those of the facts files and of trace-cmd.
#include <QApplication>
#include <QClipboard>
#include <QFileDialog>

#include "analysis/basics/event_cursor.h"
#include "builders/frame_loop.h"
#include "support/window.h"
#include "timeline/paint.h"
#include "viewer/listing/event_listing.h"
#include "viewer/workspace/time_plot.h"

namespace stallscope::viewer {
namespace {

using namespace stallscope::testing;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::SizeIs;
using ::testing::StartsWith;
using Kind = timeline::EventLine::Kind;

constexpr const char* kSteamVr = "traces/etl/steamvr-gpu-win10.etl";

class EventListingTest : public WindowTest {
 protected:
  void OpenListing() {
    QTest::keyClick(&window->timeline(), Qt::Key_E, Qt::ControlModifier);
    Settle();
    ASSERT_TRUE(Dock().isVisible());
  }
  QWidget& Dock() { return Find<QWidget>("Event Listing"); }
  template <typename Widget>
  Widget& Part(const char* name) {
    auto* widget = dynamic_cast<Widget*>(Dock().findChild<QWidget*>(name));
    if (widget == nullptr) throw std::runtime_error(std::string("the window has no ") + name);
    return *widget;
  }
  ListingRows& Events() { return Part<ListingRows>("event list"); }
  ListingRows& Marks() { return Part<ListingRows>("marked events"); }
  std::string TextIn(const char* name) { return Part<QLineEdit>(name).text().toStdString(); }
  std::string WhyEmpty() { return Events().count() == 0 ? Events().empty_text().toStdString() : "it is not"; }

  void Press(const char* name) {
    auto& button = Part<QAbstractButton>(name);
    QTest::mouseClick(&button, Qt::LeftButton, {}, {8, button.height() / 2});
    Settle();
  }
  void Type(QLineEdit& edit, const QString& text) {
    edit.clear();
    QTest::keyClicks(&edit, text);
    QTest::keyClick(&edit, Qt::Key_Return);
    Settle();
  }
  void Type(const char* name, const QString& text) { Type(Part<QLineEdit>(name), text); }
  void ClickGuid(const char* text, Qt::KeyboardModifiers modifiers = {}) {
    auto& guids = Part<QListWidget>("guid list");
    const QList<QListWidgetItem*> found = guids.findItems(text, Qt::MatchExactly);
    ASSERT_EQ(found.size(), 1) << text;
    guids.scrollToItem(found.front());
    QTest::mouseClick(guids.viewport(), Qt::LeftButton, modifiers,
                      guids.visualItemRect(found.front()).center());
    Settle();
  }
  void ClickRow(ListingRows& list, uint32_t row, Qt::KeyboardModifiers modifiers = {}) {
    QTest::mouseClick(list.viewport(), Qt::LeftButton, modifiers, list.RectOf(row).center());
    Settle();
  }
  void DoubleClickRow(ListingRows& list, uint32_t row) {
    QTest::mouseDClick(list.viewport(), Qt::LeftButton, {}, list.RectOf(row).center());
    Settle();
  }
  void SetCondition(int row, const char* field, const char* test, const char* value) {
    auto& editor = Part<QWidget>("advanced filters");
    editor.findChildren<QComboBox*>("test").at(row)->setCurrentText(test);
    Type(*editor.findChildren<QComboBox*>("field").at(row)->lineEdit(), field);
    Type(*editor.findChildren<QLineEdit*>("value").at(row), value);
  }

  Time TimeOf(uint32_t row) {
    return View().trace().info.range.start + *ParseDuration(Events().Cells(row)[0] + "s");
  }
  Time Centre() { return View().range().start + View().range().length() / 2; }
  void Zoom(Time from, Time to) {
    const Time start = View().trace().info.range.start;
    workspace().Change([&](timeline::View& view) { view.Show({start + from, start + to}); });
  }
  QTreeWidgetItem& Datum(const char* field) {
    const auto found =
        Part<QTreeWidget>("event data").findItems(field, Qt::MatchExactly | Qt::MatchRecursive);
    if (found.isEmpty()) throw std::runtime_error(std::string("Event Data has no ") + field);
    return *found.front();
  }
  std::vector<Time> Lines(Kind kind) {
    std::vector<Time> times;
    for (const auto& lines : View().event_lines) {
      for (const timeline::EventLine& line : *lines) {
        if (line.kind == kind) times.push_back(line.ts);
      }
    }
    return times;
  }
  // Of the timeline as it is painted, `down` pixels below the ruler.
  QColor PixelAt(Time ts, int down) {
    return window->timeline().viewport()->grab().toImage().pixelColor(
        static_cast<int>(View().XOf(ts)), static_cast<int>(timeline::kRulerHeight) + down);
  }
};

class EventListingSeed : public EventListingTest {
 protected:
  void SetUp() override { SKIP_WITHOUT_SHARED_FILES(); }
};

TEST_F(EventListingSeed, ListsTypesByTimeAndThread) {
  OpenShared(kSteamVr);
  Zoom(kSecond, 1100 * kMs);
  OpenListing();
  EXPECT_EQ(TextIn("Start Time") + " to " + TextIn("End Time"), "1.000000000 s to 1.100000000 s");
  const uint32_t in_view = Events().count();  // Of all types, until some are chosen.
  ASSERT_GT(in_view, 1000);
  EXPECT_NEAR(TimeOf(0) - View().range().start, 0, kMs);
  EXPECT_NEAR(View().range().end - TimeOf(in_view - 1), 0, kMs);
  ClickGuid("DxgKrnl - VSyncDPC (438)");
  EXPECT_NEAR(Events().count(), 14.4 + 6, 1.5);  // A tenth of a second at 144 Hz and at 60 Hz.
  Press("All Times");
  EXPECT_EQ(TextIn("Start Time"), "0.000000000 s");
  EXPECT_EQ(Events().count(), 438);
  ClickGuid("DxgKrnl - Present (517)", Qt::ControlModifier);
  EXPECT_EQ(Part<QLabel>("event count").text(), "955 events");
  ClickGuid("DxgKrnl - Present (517)");
  Type("process id", "2092");
  EXPECT_EQ(Events().count(), 219);
  Type("thread id", "1");
  EXPECT_THAT(WhyEmpty(), HasSubstr("process and thread filter"));
  Type("thread id", "main");
  EXPECT_THAT(WhyEmpty(), HasSubstr("takes the numbers"));

  Press("Reset");
  EXPECT_EQ(Events().count(), in_view);
  EXPECT_EQ(TextIn("Start Time") + TextIn("process id") + TextIn("thread id"), "1.000000000 s");
  Zoom(200 * kMs, 300 * kMs);
  Press("Selection Time");
  EXPECT_EQ(TextIn("End Time"), "0.300000000 s");
  workspace().Change([](timeline::View& view) { view.SelectBetween(210 * kMs, 220 * kMs); });
  Press("Selection Time");
  EXPECT_EQ(TextIn("End Time"), "0.220000000 s");
  Press("Cur View Time");
  EXPECT_EQ(TextIn("End Time"), "0.300000000 s");
  Type("End Time", "7");
  EXPECT_THAT(WhyEmpty(), StartsWith("End Time needs a number and a unit"));
  Part<QLineEdit>("Start Time").setText("0 s");
  Part<QLineEdit>("End Time").setText("1000 s");
  Press("Select All GUIDs");
  EXPECT_EQ(Events().count(), 211'035);
  Part<QLineEdit>("End Time").setText("0 s");
  Press("Update");
  EXPECT_THAT(Events().Cells(0)[1], HasSubstr("Header"));
  EXPECT_LT(Events().count(), 3);

  // With a line for every event, the picture still costs by its pixels.
  Press("All Times");
  Press("Select All events");
  EXPECT_THAT(Lines(Kind::kSelected), SizeIs(211'035));
  EXPECT_LT(timeline::Paint(View()).layers.back().rects.size(), 3 * View().width());
}

TEST_F(EventListingSeed, ListsTheFirstEventsBeforeAllAreRead) {
  OpenShared(kSteamVr);
  Zoom(kSecond, 2 * kSecond);
  QTest::keyClick(&window->timeline(), Qt::Key_E, Qt::ControlModifier);
  ASSERT_TRUE(QTest::qWaitFor([&] { return Events().count() > 0; }, 60'000));
  const std::vector<std::string> third = Events().Cells(2);
  const Time selected = TimeOf(2);
  EXPECT_NEAR(selected, View().range().start, kMs);
  Events().Select({2, 3});
  Settle();
  EXPECT_GT(Events().count(), 50'000);
  EXPECT_EQ(Events().Cells(2), third);
  EXPECT_THAT(Lines(Kind::kSelected), ElementsAre(selected));
  EXPECT_EQ(Datum("Event").text(1).toStdString(), third[1]);
}

TEST_F(EventListingSeed, SelectsZoomsAndMarks) {
  OpenShared(kSteamVr);
  Zoom(kSecond, 1040 * kMs);
  OpenListing();
  ClickGuid("DxgKrnl - Present (517)");
  ClickGuid("DxgKrnl - MMIOFlipMultiPlaneOverlay (332)", Qt::ControlModifier);
  ClickRow(Events(), 3);
  ClickRow(Events(), 1, Qt::ControlModifier);
  EXPECT_THAT(Lines(Kind::kSelected), ElementsAre(TimeOf(1), TimeOf(3)));
  EXPECT_EQ(PixelAt(TimeOf(3), 2), QColor(timeline::ThemeFor(View().options.dark).picked));
  EXPECT_EQ(Datum("Time").text(1).toStdString(), Events().Cells(1)[0] + " s");

  Press("Mark Selected");
  const std::vector<Time> marked{TimeOf(1), TimeOf(3)};
  EXPECT_EQ(Lines(Kind::kMarkedAndSelected), marked);
  ClickRow(Events(), 6);
  EXPECT_EQ(Lines(Kind::kMarked), marked);
  ClickRow(Marks(), 1);
  EXPECT_THAT(Lines(Kind::kMarkedAndSelected), ElementsAre(marked[1]));
  EXPECT_EQ(Datum("Time").text(1).toStdString(), Events().Cells(3)[0] + " s");

  Press("vsync 0");
  Press("vsync 1");
  EXPECT_THAT(View().vsync_lines, SizeIs(2));
  ClickRow(Events(), 6);
  Screenshot("event-listing");
  Choose("VSync Lines");
  EXPECT_FALSE(Part<QCheckBox>("vsync 0").isChecked());
  ASSERT_THAT(View().vsync_lines, SizeIs(1));
  EXPECT_THAT(View().trace().gpu.displays[*View().vsync_lines.begin()].vsyncs, SizeIs(129));

  Press("Zoom to");
  EXPECT_EQ(View().range(), (TimeRange{TimeOf(6) - 20 * kMs, TimeOf(6) + 20 * kMs}));
  ClickRow(Events(), 2, Qt::ShiftModifier);
  EXPECT_THAT(Lines(Kind::kSelected), SizeIs(5));
  Press("Zoom to");
  EXPECT_EQ(View().range(), (TimeRange{TimeOf(2), TimeOf(6)}));
  QTest::keyClick(&Events(), Qt::Key_H, Qt::ControlModifier);
  EXPECT_EQ(View().range(), View().trace().info.range);
  DoubleClickRow(Events(), 0);
  EXPECT_EQ(Centre(), TimeOf(0));
  EXPECT_EQ(Datum("Time").text(1).toStdString(), Events().Cells(0)[0] + " s");
  const Time selected = TimeOf(0);
  Press("All Times");
  EXPECT_THAT(Lines(Kind::kSelected), ElementsAre(selected));
  workspace().dock().Close(Dock());
  EXPECT_THAT(Lines(Kind::kSelected), IsEmpty());

  OpenShared(kSteamVr);
  EXPECT_EQ(Lines(Kind::kMarked), marked);
  OpenListing();
  DoubleClickRow(Marks(), 0);
  EXPECT_EQ(Centre(), marked[0]);
  EXPECT_EQ(Datum("Event").text(1).toStdString(), Marks().Cells(0)[2]);
  QTest::keyClick(&Marks(), Qt::Key_Delete);
  EXPECT_THAT(Lines(Kind::kMarked), ElementsAre(marked[1]));
  Press("Unmark All");
  EXPECT_THAT(View().event_lines, IsEmpty());
  EXPECT_TRUE(workspace().sidecar().Get("marked_events").isUndefined());
}

TEST_F(EventListingSeed, FiltersFunctionsAndFieldsAndLocates) {
  OpenShared(kSteamVr);
  OpenListing();
  ClickGuid("DxgKrnl - Profiler/Start (33,292)");
  const std::vector<std::string> first = Events().Cells(0);
  ASSERT_THAT(first[3], StartsWith("Function="));
  const std::string name = first[1].substr(0, first[1].find(' '));
  EXPECT_EQ(first[1], name + " (Profiler/Start)");
  EXPECT_THAT(first[3], HasSubstr(" (" + name + ")"));
  Press("Toggle Advanced Filters");
  SetCondition(0, "Function", "=", name.c_str());
  const uint32_t calls = Events().count();
  EXPECT_GT(calls, 0);
  Press("Toggle Advanced Filters");
  ClickRow(Events(), 0);
  Press("Add Fltr");
  EXPECT_EQ(Events().count(), 33'292 - calls);
  Press("Clear Fltr");
  EXPECT_EQ(Events().count(), 33'292);

  ClickGuid("DxgKrnl - VSyncDPC (438)");
  Press("Toggle Advanced Filters");
  EXPECT_GE(Part<QComboBox>("field").findText("VidPnSourceId"), 0);
  SetCondition(0, "VidPnSourceId", "≥", "1");
  EXPECT_EQ(Events().count(), 129);

  // An event that the filters hide is found all the same.
  Type("thread id", "1");
  Type("End Time", "1 ms");
  EventCursor cursor(View().trace(), {kSecond, kMaxTime});
  const Event* event = cursor.Next();
  while (event->type->id != 43) event = cursor.Next();
  workspace().dock().Close(Dock());
  workspace().locate_event(*event);
  Settle();
  EXPECT_THAT(Lines(Kind::kSelected), ElementsAre(event->ts));
  EXPECT_EQ(Datum("Event").text(1), "DxgKrnl - ReferenceAllocations");
  // LOCATE
}

// The first has the bytes 1008fd890584ffff 02000000.
TEST_F(EventListingSeed, ShowsTheFieldsOfAnAttemptToPreempt) {
  OpenShared(kSteamVr);
  OpenListing();
  ClickGuid("DxgKrnl - AttemptPreemption (3,679)");
  EXPECT_EQ(Events().Cells(0)[3], "hContext=0xffff840589fd0810 AttemptResult=2 (MissNoCommand)");
}

TEST_F(EventListingSeed, WorksOnALinuxTrace) {
  OpenShared("traces/tracedat/amdgpu-steamvr-sched-v7-zstd.dat");
  OpenListing();
  ClickGuid("amdgpu - amdgpu_cs_ioctl (755)");
  Type("thread id", "25155");
  EXPECT_EQ(Events().count(), 501);
  ClickRow(Events(), 0);
  EXPECT_THAT(Lines(Kind::kSelected), ElementsAre(630'659'133'156'506));
  EXPECT_EQ(Datum("sched_job_id").text(1), "3489726");
  EXPECT_EQ(Datum("Thread").text(1), "RenderThread (25155)");
  QTest::keyClick(&Events(), Qt::Key_Down, Qt::ShiftModifier);
  QTest::keyClick(&Events(), Qt::Key_C, Qt::ControlModifier);
  EXPECT_THAT(QApplication::clipboard()->text().toStdString(),
              ::testing::MatchesRegex(".*seqno=3200.*\n.*seqno=3222.*\n"));

  Type("thread id", "");
  ClickGuid("sched - sched_switch (43,806)");
  Press("Toggle Advanced Filters");
  SetCondition(0, "next_pid", "=", "25155");
  EXPECT_EQ(Events().count(), 1148);
  Press("Add a condition");
  SetCondition(1, "prev_pid", "≠", "0");
  EXPECT_EQ(Events().count(), 413);

  Choose("Dark Theme");
  Press("errors");
  Press("warnings");
  EXPECT_THAT(Lines(Kind::kWarning), ElementsAre(630'660'288'800'428));  // The last CPU's first event.
  Part<QTabWidget>("event lists").setCurrentIndex(2);
  ClickRow(Events(), 1);
  Screenshot("event-listing-filters");

  Press("Export GuidStats…");
  auto* dialog = Dock().findChild<QFileDialog*>();
  ASSERT_NE(dialog, nullptr);
  QTest::keyClick(dialog, Qt::Key_Return);
  EXPECT_THAT(ReadFile(scratch.PathOf("amdgpu-steamvr-sched-v7-zstd-GuidStats.csv")),
              ::testing::ContainsRegex("\nsched,sched_switch,,[0-9]+,43806,"));
}

TEST_F(EventListingTest, DrawsErrorsAndWarningsAsDashedLines) {
  builders::FrameLoop loop{.extra_cpu = {{20, 15 * kMs}}};
  builders::Scenario scenario = loop.Play();
  const Time dpc = loop.shown[10] - 5 * kMs;
  scenario.Add(dpc, 0, builders::steps::Interrupt{builders::Source::kNetwork, 2 * kMs});
  OpenFile(scratch.Write("game.etl", scenario.ToEtl({})));
  OpenListing();
  EXPECT_EQ(Part<QCheckBox>("errors").text() + Part<QCheckBox>("warnings").text(), "Errors (1)Warnings (1)");
  EXPECT_THAT(View().event_lines, IsEmpty());
  Press("errors");
  Press("warnings");
  EXPECT_THAT(Lines(Kind::kError), ElementsAre(loop.shown[20]));
  EXPECT_THAT(Lines(Kind::kWarning), ElementsAre(dpc));
  EXPECT_NEAR(PixelAt(loop.shown[20], 2).hslHue(), 355, 5);
  EXPECT_NEAR(PixelAt(dpc, 2).hslHue(), 45, 10);
  EXPECT_EQ(PixelAt(loop.shown[20], 12), Qt::white);
  EXPECT_EQ(PixelAt(dpc, 6), Qt::white);

  Choose("Concurrency: Utilization");
  auto& plot = dynamic_cast<TimePlot&>(Find<QWidget>("cpu_utilization"));
  EXPECT_NEAR(plot.grab().toImage().pixelColor(qRound(plot.axis().XOf(loop.shown[20])), 2).hslHue(), 355, 5);
  workspace().ShowTimeline();

  // What is late follows the budget of the findings.
  Type(Find<QLineEdit>("budget"), "40 ms");
  EXPECT_THAT(Lines(Kind::kError), IsEmpty());
  Press("Reset");
  EXPECT_THAT(View().event_lines, IsEmpty());
  Part<QTabWidget>("event lists").setCurrentIndex(2);
  DoubleClickRow(Part<ListingRows>("glitches"), 0);
  EXPECT_EQ(Centre(), dpc);
  EXPECT_THAT(Lines(Kind::kWarning), ElementsAre(dpc));
}

TEST_F(EventListingTest, SurvivesBadMarksDockingAndAnotherTrace) {
  const std::string path = scratch.Write("game.dat", builders::FrameLoop().Play().ToTraceDat({}));
  scratch.Write("game.dat.stallscope.json",
                R"({"version": 1, "marked_events": [7, {"ts": "soon"}, {"ts": 9223372036854775807},
                    {"ts": 5000001, "cpu": -1, "nth": 1e300, "name": "<b>gone</b>\n"}]})");
  OpenFile(path);
  EXPECT_THAT(Lines(Kind::kMarked), ElementsAre(5'000'001));
  OpenListing();
  Press("Select All GUIDs");
  Press("Select All events");
  ClickRow(Marks(), 0);
  EXPECT_EQ(Part<QTreeWidget>("event data").topLevelItemCount(), 0);
  Settle();
  EXPECT_THAT(Lines(Kind::kSelected), SizeIs(View().trace().info.events));

  OpenFile(scratch.Write("other.etl", builders::EtlWriter().Finish()));
  EXPECT_THAT(View().event_lines, IsEmpty());
  Press("Select All GUIDs");
  EXPECT_EQ(Events().count(), 1);
  Part<QLineEdit>("thread id").setFocus();
  QTest::keyClicks(&Part<QLineEdit>("thread id"), "12");  // The window is destroyed in mid-edit.
}

}  // namespace
}  // namespace stallscope::viewer
