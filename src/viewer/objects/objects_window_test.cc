// GPUView's main window and the dialogs around it, on real traces. Figures are those of separate decoders.
#include <QApplication>
#include <QCheckBox>
#include <QClipboard>
#include <QDialog>
#include <QLineEdit>
#include <QMenuBar>
#include <QScrollBar>
#include <QTableView>
#include <QToolTip>
#include <QTreeWidget>

#include "builders/frame_loop.h"
#include "support/details_pane.h"
#include "support/window.h"
#include "timeline/paint.h"
#include "timeline/search.h"

namespace stallscope::viewer {
namespace {

using namespace stallscope::testing;
using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::IsSupersetOf;
using ::testing::Not;
using ::testing::StartsWith;
using timeline::Item;
using timeline::LaneKind;
using timeline::Placed;
using Lines = std::vector<std::string>;

constexpr const char* kSteamVr = "traces/etl/steamvr-gpu-win10.etl";
constexpr const char* kPowerPoint = "traces/etl/powerpoint-cswitch-win7.etl";
constexpr const char* kAmdGpu = "traces/tracedat/amdgpu-steamvr-sched.dat";

class GpuViewMainWindowSeed : public WindowTest {
 protected:
  void SetUp() override { SKIP_WITHOUT_SHARED_FILES(); }

  QWidget* Canvas() { return window->timeline().viewport(); }
  void Press(Qt::Key key, Qt::KeyboardModifiers modifiers = {}) {
    window->activateWindow();
    EXPECT_TRUE(QTest::qWaitForWindowActive(&*window));
    QTest::keyClick(&window->timeline(), key, modifiers);
    Settle();
  }
  void Click(const char* button) {
    auto& widget = Find<QAbstractButton>(button);
    QTest::mouseClick(&widget, Qt::LeftButton, {}, {8, widget.height() / 2});
    Settle();
  }
  void Type(const char* name, const char* text, bool then_enter = false) {
    auto& edit = Find<QLineEdit>(name);
    edit.selectAll();
    QTest::keyClicks(&edit, text);
    if (then_enter) QTest::keyClick(&edit, Qt::Key_Return);
    Settle();
  }
  void Goto(const char* start, const char* duration) {
    Press(Qt::Key_G, Qt::ControlModifier);
    Type("goto: start", start);
    Type("goto: duration", duration, true);
  }
  void ClickRow(QAbstractItemView& view, const QModelIndex& row, bool twice = false) {
    view.scrollTo(row);
    QTest::mouseClick(view.viewport(), Qt::LeftButton, {}, view.visualRect(row).center());
    if (twice) QTest::mouseDClick(view.viewport(), Qt::LeftButton, {}, view.visualRect(row).center());
    Settle();
  }
  QModelIndex RowWith(const QAbstractItemView& view, int column, const char* text) {
    const QModelIndexList rows = view.model()->match(view.model()->index(0, 0), Qt::DisplayRole, "*", -1,
                                                     Qt::MatchWildcard | Qt::MatchRecursive);
    for (const QModelIndex& row : rows) {
      if (row.siblingAtColumn(column).data().toString().contains(text)) return row.siblingAtColumn(column);
    }
    throw std::runtime_error(std::string("no row holds ") + text);
  }

  // The rows in sight, with " | " between their cells.
  Lines Rows(const char* name, const QModelIndex& parent = {}) {
    const auto& view = Find<QAbstractItemView>(name);
    Lines rows;
    for (int row = 0; row < view.model()->rowCount(parent); ++row) {
      QStringList cells;
      for (int column = 0; column < view.model()->columnCount(parent); ++column)
        cells << view.model()->index(row, column, parent).data().toString();
      cells.removeAll("");
      rows.push_back(cells.join(" | ").toStdString());
      const auto* tree = qobject_cast<const QTreeView*>(&view);
      if (const QModelIndex index = view.model()->index(row, 0, parent);
          tree != nullptr && tree->isExpanded(index))
        std::ranges::copy(Rows(name, index), std::back_inserter(rows));
    }
    return rows;
  }
  std::string ChosenObject() {
    return Find<QTreeView>("object tree").currentIndex().data().toString().toStdString();
  }
  std::string Text(const char* label) { return Find<QLabel>(label).text().toStdString(); }

  Lines StatusFields() {
    Lines texts;
    for (const QLabel* label : window->findChildren<QLabel*>("field"))
      texts.push_back(label->text().toStdString());
    return texts;
  }
  // Every text that the timeline draws.
  Lines Drawn() {
    Lines texts;
    for (const timeline::Layer& layer : timeline::Paint(View()).layers) {
      for (const timeline::Text& text : layer.texts) texts.push_back(text.text);
    }
    return texts;
  }
  std::vector<Placed> Lanes(LaneKind kind) {
    std::vector<Placed> lanes = View().Arrange().placed;
    std::erase_if(lanes,
                  [&](const Placed& place) { return place.lane == nullptr || place.lane->kind != kind; });
    return lanes;
  }
  Placed LaneWith(LaneKind kind, std::string_view text) {
    for (const Placed& place : Lanes(kind)) {
      if ((place.lane->label + place.lane->detail).find(text) != std::string::npos) return place;
    }
    throw std::runtime_error("no lane is labelled " + std::string(text));
  }
  QPoint PointAt(const Placed& place, Item item, Duration since_start, size_t row = 0) {
    return {qRound(View().XOf(View().trace().info.range.start + since_start)),
            qRound(place.BoxOf({item, row}).middle())};
  }
  void ClickAt(QPoint point) {
    QTest::mouseClick(Canvas(), Qt::LeftButton, {}, point);
    Settle();
  }
  std::string TooltipAt(QPoint point) {
    QHelpEvent help(QEvent::ToolTip, point, Canvas()->mapToGlobal(point));
    QApplication::sendEvent(Canvas(), &help);
    const std::string text = QToolTip::text().toStdString();
    QToolTip::hideText();
    return text;
  }
};

TEST_F(GpuViewMainWindowSeed, ShowsItsPartsFromTopToBottom) {
  OpenShared(kSteamVr);
  EXPECT_EQ(window->windowTitle().toStdString(),
            "steamvr-gpu-win10.etl — start 0 s, length 2.171 s — Stallscope");
  Lines menus;
  for (const QAction* menu : window->menuBar()->actions())
    menus.push_back(menu->text().remove('&').toStdString());
  EXPECT_THAT(menus, IsSupersetOf({"File", "View", "Tools", "Charts", "Options", "Help"}));

  workspace().Change([](timeline::View& view) { view.SetLevel(2); });  // Out of the short list.
  std::vector<std::tuple<std::string, timeline::Tint, bool>> areas;
  for (const timeline::Area* last = nullptr; const Placed& place : View().Arrange().placed) {
    if (std::exchange(last, place.area) != place.area && place.area->tint != timeline::Tint::kFrames)
      areas.emplace_back(place.area->title, place.area->tint, place.scrolls);
  }
  ASSERT_GT(areas.size(), 6);
  EXPECT_EQ(areas[0], std::tuple("GPU Hardware Queue: Adapter 0", timeline::Tint::kHardware, false));
  EXPECT_EQ(areas[1], std::tuple("Flip Queue", timeline::Tint::kFlips, false));
  EXPECT_EQ(areas[2], std::tuple("process 2092", timeline::Tint::kProcess, true));  // It has no switches.
  EXPECT_THAT(areas, Contains(std::tuple("process 15524", timeline::Tint::kProcess, true)));
  EXPECT_THAT(timeline::FiguresOf(View(), LaneWith(LaneKind::kFlipQueue, "Display 0")),
              ElementsAre("257 flips", "309 vsyncs"));
  EXPECT_THAT(timeline::FiguresOf(View(), LaneWith(LaneKind::kFlipQueue, "Display 1")),
              ElementsAre("75 flips", "129 vsyncs"));

  const auto tops = [&] {
    return std::pair(Lanes(LaneKind::kFlipQueue).back().box.top, Lanes(LaneKind::kContext).front().box.top);
  };
  const auto [flips, context] = tops();
  window->timeline().verticalScrollBar()->setValue(100);
  EXPECT_EQ(tops(), std::pair(flips, context - 100));
  window->timeline().verticalScrollBar()->setValue(0);

  Goto("1 s", "64 ms");
  EXPECT_THAT(window->windowTitle().toStdString(), HasSubstr("start 1.0000 s, length 64.00 ms"));
  Choose("Track Mouse Cursor");
  const Placed lane = Lanes(LaneKind::kHardwareQueue).front();
  QTest::mousePress(Canvas(), Qt::LeftButton, {}, PointAt(lane, Item::kJob, 1010 * kMs));
  QTest::mouseMove(Canvas(), PointAt(lane, Item::kJob, 1030 * kMs + 500 * kUs));
  QTest::mouseRelease(Canvas(), Qt::LeftButton, {}, PointAt(lane, Item::kJob, 1030 * kMs + 500 * kUs));
  EXPECT_THAT(StatusFields(), ElementsAre("Windows build 17134", "CPUs: 8", "Lost events: 0",
                                          "Lost buffers: 0", "Pointer size: 4", "Level: 2",
                                          StartsWith("Mouse: 1.030"), StartsWith("Selection: 20.")));
  EXPECT_THAT(Drawn(), Contains("1.020 s"));
  Goto("23.5 ms", "0.1 ms");
  EXPECT_THAT(Drawn(), IsSupersetOf({"0.023 s +", "+540 us"}));
}

TEST_F(GpuViewMainWindowSeed, AClickShowsAPacketsWayThroughTheQueues) {
  OpenShared(kSteamVr);
  Press(Qt::Key_F9);
  Goto("23 ms", "6 ms");
  const QPoint flip = PointAt(LaneWith(LaneKind::kFlipQueue, "Display 0"), Item::kFlip, 26 * kMs);
  ClickAt(flip);
  for (const char* row : {"Segment 2", "Physical address 0xf421b40000", "Present id 2539590",
                          "Frame number 34037079", "Queue packet 4151009 (flip)"})
    EXPECT_THAT(DetailsIn(*window), HasSubstr(row));
  workspace().dock().SetFolded(true);
  ClickAt(flip);
  EXPECT_NE(DetailsIn(*window), "");

  // Until 24.8 ms the present waits in the second row, above a render packet.
  const Placed out_of_sight = LaneWith(LaneKind::kContext, "0xffffd68808e8d8f0");
  workspace().Change(
      [&](timeline::View& view) { view.BringIntoView(*out_of_sight.area, out_of_sight.lane); });
  ClickAt(PointAt(LaneWith(LaneKind::kContext, "0xffffd68808e8d8f0"), Item::kPacket, 24500 * kUs, 1));
  for (const char* row :
       {"Queue packet 12739 (present) Process process 15524", "Time in the software queue 1.201 ms",
        "DMA size 1,472 bytes", "Time in the hardware queue 1.135 ms",
        "Read Device allocation 0xffff84058eb82d30", "Write Device allocation 0xffff84058f23fde0"})
    EXPECT_THAT(DetailsIn(*window), HasSubstr(row));
  Screenshot("object-details");

  const auto follow = [&](const char* link) {
    ClickLinkIn(*window, link);
    Settle();
  };
  follow("DMA packet 37408 (present)");
  EXPECT_EQ(View().selected()->place.lane->kind, LaneKind::kHardwareQueue);
  follow("Locate object");
  EXPECT_EQ(ChosenObject(), "DMA packet 37408 (present)");
  Choose("Details");
  follow("0xffff84058f23fde0");
  EXPECT_EQ(ChosenObject(), "Device allocation 0xffff84058f23fde0");
}

TEST_F(GpuViewMainWindowSeed, TheObjectViewerLocatesObjectsAndTheirEvents) {
  OpenShared(kSteamVr);
  Press(Qt::Key_O, Qt::ControlModifier);
  auto& viewer = Find<QWidget>("Object Viewer");
  EXPECT_TRUE(viewer.isVisible());
  EXPECT_THAT(Rows("object tree"),
              IsSupersetOf({"Adapter 0", "Display 0", "Display 1", "Segments (2)", "process 14196"}));

  // One allocation had this address until 24 ms, and another from 197 ms.
  Goto("190 ms", "7 ms");
  Type("objects: Object to locate", "ffffd687`edac07b0", true);
  EXPECT_THAT(Text("objects: message"), StartsWith("Match 1 of 2"));
  EXPECT_THAT(Rows("object details"), Contains(StartsWith("Destroyed | 0.024046")));
  Click("objects: Locate");
  EXPECT_EQ(ChosenObject(), "Allocation 0xffffd687edac07b0 (292 KiB)");
  EXPECT_THAT(Rows("object details"),
              IsSupersetOf({"Process | process 14196", "Width and height | 616 × 113"}));
  EXPECT_THAT(Rows("object history"),
              Contains(AllOf(StartsWith("* | 0.196553"), HasSubstr("19236 | created"))));
  EXPECT_THAT(Rows("object history"),
              Contains(AllOf(StartsWith("0.197095"), HasSubstr("paged in, segment 2 at 0xab40000"))));
  Screenshot("object-viewer");

  std::optional<Event> located;
  workspace().locate_event = [&](const Event& event) { located = event; };
  auto& history = Find<QTableView>("object history");
  ClickRow(history, RowWith(history, 3, "paged in"));
  Click("objects: Locate Event");
  ASSERT_TRUE(located);
  EXPECT_EQ(located->type->id, 73);

  workspace().dock().Close(viewer);
  workspace().locate_object(0xffffd68808e8d8f0, {0, kSecond});
  Settle();
  EXPECT_THAT(ChosenObject(), StartsWith("Context 0xffffd68808e8d8f0"));
  EXPECT_THAT(Rows("object history"), IsEmpty());
  Click("objects: Verbose History");
  EXPECT_THAT(Rows("object history"), Contains(HasSubstr("18024 | Queue packet 12739 (present) submitted")));
  Type("objects: Object to locate", "0xdead0000", true);
  EXPECT_EQ(Text("objects: message"), "No object has the handle 0xdead0000.");

  OpenShared(kPowerPoint);
  EXPECT_THAT(Rows("object tree"), IsEmpty());
  EXPECT_THAT(Find<QTreeView>("object tree").accessibleDescription().toStdString(),
              HasSubstr("record the provider"));
}

TEST_F(GpuViewMainWindowSeed, ThreadsShowTheirProfiledCallsAndProcessesTheirCharts) {
  OpenShared(kSteamVr);
  Press(Qt::Key_F9);
  Type("search", "18024", true);
  Goto("23.53 ms", "0.15 ms");
  EXPECT_THAT(Drawn(), Contains("DxgkPresent"));
  Screenshot("profiled-calls");

  Press(Qt::Key_H, Qt::ControlModifier);
  Press(Qt::Key_1);
  EXPECT_THAT(Lanes(LaneKind::kChart), IsEmpty());
  Press(Qt::Key_F7, Qt::ControlModifier);
  const Placed segment = LaneWith(LaneKind::kChart, "segment 2");
  EXPECT_THAT(timeline::FiguresOf(View(), segment), ElementsAre("peak 2.11 GiB", "lowest 2.10 GiB"));
  EXPECT_THAT(TooltipAt(PointAt(segment, Item::kRun, kSecond)), HasSubstr("2.10 GiB"));
  EXPECT_EQ(LaneWith(LaneKind::kChart, "Local video memory").area->tint, timeline::Tint::kProcess);
  Press(Qt::Key_F6, Qt::ControlModifier);
  EXPECT_THAT(timeline::FiguresOf(View(), LaneWith(LaneKind::kChart, "Display 1"))[0], StartsWith("peak 6"));
  Screenshot("charts");
  Press(Qt::Key_F7, Qt::ControlModifier);
  Press(Qt::Key_F6, Qt::ControlModifier);
  Press(Qt::Key_F10, Qt::ControlModifier);
  EXPECT_THAT(Drawn(), Contains(HasSubstr("no counter in (°C)")));

  window.emplace();  // The choice outlasts the window.
  OpenShared(kAmdGpu);
  EXPECT_EQ(Lanes(LaneKind::kChart).size(), 1);
}

TEST_F(GpuViewMainWindowSeed, ShowsIdleProcessorsAndModules) {
  OpenShared(kPowerPoint);
  EXPECT_EQ(Lanes(LaneKind::kIdle).size(), 8);
  EXPECT_FALSE(Lanes(LaneKind::kIdle).front().lane->TrackOf(Item::kIdle).empty());

  Press(Qt::Key_M, Qt::ControlModifier);
  const Lines kernel = Rows("modules");
  EXPECT_THAT(kernel, Contains(StartsWith("dxgkrnl.sys | 6.1.7601.17514 (win7sp1_rtm.101119-1850) | DirectX "
                                          "Graphics Kernel | Microsoft Corporation | kernel")));
  EXPECT_THAT(kernel.front(), Not(StartsWith("dxgkrnl")));
  Screenshot("module-info");
  Type("modules: filter", "powerpnt");
  EXPECT_THAT(Rows("modules"), IsEmpty());
  Click("modules: all");
  EXPECT_THAT(Rows("modules"), Contains(StartsWith("POWERPNT.EXE")));
}

TEST_F(GpuViewMainWindowSeed, ALinuxTraceHasTheSameTreeAndDetails) {
  OpenShared(kAmdGpu);
  EXPECT_EQ(Lanes(LaneKind::kIdle).size(), 4);
  Press(Qt::Key_O, Qt::ControlModifier);
  EXPECT_THAT(Rows("object tree"), IsSupersetOf({"gfx", "sdma1", "Display 1"}));
  Type("objects: Object to locate", "3731", true);  // The longest job's sequence.
  EXPECT_THAT(Rows("object details"),
              IsSupersetOf({"Queue packet 3731 (render)", "Submitted by | RenderThread (25155)",
                            "Execution time | 5.159 ms (inferred)"}));
  auto& tree = Find<QTreeView>("object tree");
  ClickRow(tree, tree.currentIndex(), true);
  EXPECT_TRUE(View().range().Contains(630662100262843) && View().range().length() < 100 * kMs);
  EXPECT_EQ(NameOf(View().trace(), timeline::SelectedObject(View()).value()), "Queue packet 3731 (render)");

  std::optional<Event> located;
  workspace().locate_event = [&](const Event& event) { located = event; };
  auto& history = Find<QTableView>("object history");
  ClickRow(history, RowWith(history, 3, "submitted"));
  Click("objects: Locate Event");
  ASSERT_TRUE(located);
  EXPECT_EQ(located->type->name, "amdgpu_cs_ioctl");
  Choose("Dark Theme");
  Screenshot("object-viewer-linux");
}

class ObjectWindows : public GpuViewMainWindowSeed {
 protected:
  void SetUp() override {
    builders::FrameLoop game{.thread = "<b>Main</b>"};
    OpenFile(scratch.Write("game.etl", game.Play().ToEtl({})));
  }
};

TEST_F(ObjectWindows, GotoTakesEitherUnitAndComesBack) {
  Goto("1000000", "20 ms");
  EXPECT_EQ(View().range(), (TimeRange{100 * kMs, 120 * kMs}));
  Press(Qt::Key_G, Qt::ControlModifier);
  Click("goto: Save");
  Type("goto: end", "50 ms", true);
  EXPECT_EQ(Text("goto: message"), "The end must come after the start.");
  Type("goto: end", "99999999999999999999", true);
  EXPECT_THAT(Text("goto: message"), StartsWith("That is no time"));
  Screenshot("goto");
  Type("goto: end", "0.3s", true);
  EXPECT_EQ(View().range(), (TimeRange{100 * kMs, 300 * kMs}));
  Press(Qt::Key_G, Qt::ControlModifier);
  Click("goto: 64 ms");
  Click("goto: Go");
  EXPECT_EQ(View().range(), (TimeRange{100 * kMs, 164 * kMs}));
  Press(Qt::Key_G, Qt::ControlModifier);
  Click("goto: Restore");
  EXPECT_EQ(View().range(), (TimeRange{100 * kMs, 120 * kMs}));
  EXPECT_FALSE(Find<QDialog>("Goto").isVisible());
}

}  // namespace
}  // namespace stallscope::viewer
