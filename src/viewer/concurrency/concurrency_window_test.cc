// "Profiling DirectX Activity" in the real window. The figures are those of the traces' .facts.json and
// .truth.json, which other readers gave.
#include <QApplication>
#include <QClipboard>
#include <QComboBox>
#include <QMouseEvent>
#include <QTabBar>
#include <QToolButton>
#include <QTreeView>

#include "support/details_pane.h"
#include "support/window.h"
#include "timeline/concurrency/paint.h"
#include "viewer/concurrency/lane_plot.h"

namespace stallscope::concurrency {
namespace {

using namespace stallscope::testing;
using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

class ConcurrencyVisualizerSeed : public WindowTest {
 protected:
  // These widgets have no meta-object, so findChild could not tell their type.
  LanePlot& Lanes() { return dynamic_cast<LanePlot&>(Find<QWidget>("thread_lanes")); }

  void ClickTab(QTabBar& bar, const QString& text) {
    int tab = 0;
    while (tab < bar.count() && bar.tabText(tab) != text) ++tab;
    ASSERT_LT(tab, bar.count());
    QTest::mouseClick(&bar, Qt::LeftButton, {}, bar.tabRect(tab).center());
    Settle();
  }
  void ShowView(const QString& view) {
    ClickTab(*workspace().tabs().tabBar(), "Concurrency");
    ClickTab(Find<QTabBar>("concurrency_views"), view);
  }
  void ShowReport(const QString& report) { ClickTab(*Find<QTabWidget>("thread_reports").tabBar(), report); }

  std::string Process() { return Find<QComboBox>("concurrency_process").currentText().toStdString(); }
  void Pick(const char* box_name, const QString& start) {
    auto& box = Find<QComboBox>(box_name);
    const int row = box.findText(start, Qt::MatchStartsWith);
    ASSERT_GE(row, 0);
    box.showPopup();
    box.view()->setCurrentIndex(box.model()->index(row, 0));
    QTest::keyClick(box.view(), Qt::Key_Return);
    Settle();
    window->activateWindow();
  }

  // Empty if it is not in sight.
  std::string Note(const char* name) {
    const auto& label = Find<QLabel>(name);
    return label.isVisible() ? label.text().toStdString() : "";
  }
  std::string Details() { return DetailsIn(*window); }
  void Follow(const char* link) {
    ClickLinkIn(*window, link);
    Settle();
  }
  std::vector<std::string> Column(const char* name, int column) {
    const QAbstractItemModel& model = *Find<QTreeView>(name).model();
    std::vector<std::string> cells(model.rowCount());
    for (int row = 0; row < model.rowCount(); ++row)
      cells[row] = model.index(row, column).data().toString().toStdString();
    return cells;
  }
  void ClickRow(const char* name, const std::string& first_cell) {
    auto& tree = Find<QTreeView>(name);
    const std::vector<std::string> cells = Column(name, 0);
    const auto row = static_cast<int>(std::ranges::find(cells, first_cell) - cells.begin());
    tree.scrollTo(tree.model()->index(row, 0));
    QTest::mouseClick(tree.viewport(), Qt::LeftButton, {},
                      tree.visualRect(tree.model()->index(row, 0)).center());
    Settle();
  }
  // Left of the legend.
  int PixelsOf(const char* name, timeline::Color color) {
    auto& plot = dynamic_cast<viewer::TimePlot&>(Find<QWidget>(name));
    const QImage picture = plot.grab().toImage();
    int count = 0;
    for (int y = 0; y < picture.height(); ++y) {
      for (int x = 0; x < static_cast<int>(plot.axis().right); ++x)
        count += picture.pixel(x, y) == color ? 1 : 0;
    }
    return count;
  }
  int GreenIn(const char* name) { return PixelsOf(name, ColorOf(User::kSubject, timeline::ThemeFor(false))); }

  std::vector<std::string> ShownLanes() {
    std::vector<std::string> labels;
    for (const size_t lane : Lanes().board()->Shown()) labels.push_back((*Lanes().board())[lane].label);
    return labels;
  }
  // Without a time, on its label.
  QPoint At(const std::string& label, Time ts = kNoTime) {
    for (const BoardLayout::Row& row : Lanes().Layout().rows) {
      if ((*Lanes().board())[row.lane].label == label)
        return QPointF(ts == kNoTime ? 40 : Lanes().axis().XOf(ts), row.top + kStripHeight / 2).toPoint();
    }
    throw std::runtime_error(label + " is not in sight");
  }
  void Click(QPoint point, Qt::KeyboardModifiers modifiers = {}) {
    QTest::mouseClick(&Lanes(), Qt::LeftButton, modifiers, point);
    Settle();
  }
  void Drag(QPoint from, QPoint to) {
    QTest::mousePress(&Lanes(), Qt::LeftButton, {}, from);
    QMouseEvent move(QEvent::MouseMove, to, Lanes().mapToGlobal(to), Qt::NoButton, Qt::LeftButton, {});
    QApplication::sendEvent(&Lanes(), &move);
    QTest::mouseRelease(&Lanes(), Qt::LeftButton, {}, to);
    Settle();
  }
  void ZoomTo(const std::string& label, TimeRange range) {
    Drag(At(label, range.start), At(label, range.end));
    QTest::keyClick(&Lanes(), Qt::Key_Z, Qt::ControlModifier);
    Settle();
  }
  void Press(const char* button) {
    QTest::mouseClick(&Find<QToolButton>(button), Qt::LeftButton);
    Settle();
  }
  void ShowRange(TimeRange range) {
    workspace().Change([=](timeline::View& view) { view.Show(range); });
    Settle();
  }

  std::string CopyOfLabTrace() {
    return scratch.Write("disk.dat", ReadFile(SourcePath("tests/lab/disk-1.dat")));
  }
};

TEST_F(ConcurrencyVisualizerSeed, FollowsAThreadAndTheGpuOnLinux) {
  SKIP_WITHOUT_SHARED_FILES();
  OpenShared("traces/tracedat/amdgpu-steamvr-sched.dat");
  EXPECT_EQ(Process(), "");  // A tab out of sight does no work.
  ShowView("Utilization");
  EXPECT_THAT(Process(), AllOf(StartsWith("vrcompositor"), HasSubstr("GPU 1.084 s")));
  EXPECT_EQ(Note("cpu_note") + Note("gpu_note"), "");
  EXPECT_GT(Find<QWidget>("gpu_activity").y(), Find<QWidget>("cpu_utilization").y());
  // 1.084 s of work in 3.549 s, on one of two engines.
  auto& gpu = dynamic_cast<viewer::TimePlot&>(Find<QWidget>("gpu_activity"));
  const double area = gpu.axis().width() * static_cast<float>(gpu.height());
  EXPECT_NEAR(GreenIn("gpu_activity") / area, 1.084 / 3.549 / 2, 0.02);
  Screenshot("concurrency-utilization");

  ShowView("Threads");
  const std::string worker = "RenderThread (25155)";
  Click(At("GPU gfx"));
  Click(At(worker), Qt::ControlModifier);
  Press("Hide Others");
  EXPECT_THAT(ShownLanes(), ElementsAre("GPU gfx", worker));
  EXPECT_EQ(Column("thread_legend", 1).front(), "1.830 s");

  constexpr TimeRange kLongestJob{630662100299359, 630662105458681};
  ZoomTo(worker, {kLongestJob.start - 25 * kMs, kLongestJob.end + 25 * kMs});
  ASSERT_LT(View().range().length(), 65 * kMs);
  Click(At("GPU gfx", kLongestJob.start + kMs));
  EXPECT_THAT(Details(), AllOf(ContainsRegex("RenderThread \\(25155\\).* submitted it"),
                               HasSubstr("Time in the hardware queue 5.159 ms"),
                               HasSubstr("Execution time 5.159 ms (inferred)")));
  EXPECT_EQ(View().SelectedSpan(), kLongestJob);
  Screenshot("concurrency-gpu");

  ShowView("Utilization");
  ShowRange({View().trace().info.range.start, View().trace().info.range.start + 100 * kMs});
  EXPECT_THAT(Note("gpu_note"), HasSubstr("lost or overwritten"));  // The rings had wrapped.
  Pick("concurrency_process", "vrserver");
  EXPECT_THAT(Note("gpu_note"), HasSubstr("submitted nothing to the GPU"));
  EXPECT_EQ(GreenIn("gpu_activity"), 0);
}

TEST_F(ConcurrencyVisualizerSeed, ShowsDirectXWorkOnWindows) {
  SKIP_WITHOUT_SHARED_FILES();
  OpenShared("traces/etl/steamvr-gpu-win10.etl");
  ShowView("Utilization");
  Pick("concurrency_process", "process 15524");
  EXPECT_THAT(Note("cpu_note"), AllOf(HasSubstr("no CSwitch events"), HasSubstr("xperf")));
  EXPECT_EQ(Note("gpu_note"), "");
  EXPECT_GT(GreenIn("gpu_activity"), 0);
  Screenshot("concurrency-directx");

  ShowView("Threads");
  const Trace& trace = View().trace();
  const GpuJob& job = *std::ranges::max_element(trace.gpu.jobs, {}, [&](const GpuJob& each) {
    const bool is_whole = each.queued != kNoTime && each.ended != kNoTime;
    return is_whole && trace.PidOf(each.process) == 15524
               ? std::min(each.started - each.queued, each.ended - each.started)
               : 0;
  });
  ShowRange({job.queued - 5 * kMs, job.ended + 5 * kMs});
  Click(At("GPU " + trace.gpu.queues[job.queue].name, (job.started + job.ended) / 2));
  EXPECT_THAT(Details(),
              AllOf(HasSubstr("Time in the hardware queue " + FormatDuration(job.ended - job.queued)),
                    HasSubstr("Execution time " + FormatDuration(job.ended - job.started))));
  EXPECT_THAT(Note("threads_note"), HasSubstr("no CSwitch events"));
  Screenshot("concurrency-directx-threads");
}

TEST_F(ConcurrencyVisualizerSeed, SaysWhyTheGpuPaneIsEmptyAndShowsTheCores) {
  SKIP_WITHOUT_SHARED_FILES();
  OpenShared("traces/etl/powerpoint-cswitch-win7.etl");
  ShowView("Utilization");
  EXPECT_THAT(Process(), AllOf(StartsWith("POWERPNT.EXE (5100)"), HasSubstr("CPU 8.752 s")));
  EXPECT_THAT(Note("gpu_note"),
              AllOf(HasSubstr("no DxgKrnl packets"), HasSubstr("wpr -start GPU"), HasSubstr("driver")));
  Screenshot("concurrency-empty-gpu");

  ShowView("Threads");
  EXPECT_EQ(Column("thread_legend", 1).front(), "8.752 s");
  EXPECT_THAT(Note("threads_note"), HasSubstr("no ReadyThread events"));
  Screenshot("concurrency-profile");
  Click(At("MSO.DLL thread (3308)", View().trace().info.range.start + 5 * kSecond));
  EXPECT_THAT(Details(), ContainsRegex("Nearest sample, at .*\\.(dll|DLL)"));
  Screenshot("concurrency-sample");
  QTest::keyClick(&Lanes(), Qt::Key_Escape);
  EXPECT_THAT(Details(), Not(HasSubstr("Nearest sample")));

  ShowView("Cores");
  int switches = 0;
  for (const std::string& count : Column("core_switches", 3)) switches += std::stoi(count);
  EXPECT_EQ(switches, 1021);
  const timeline::Color busiest = Lanes().board()->channels().ColorOf(*View().trace().FindThread(3308, 0));
  EXPECT_GT(PixelsOf("cores", busiest), 0);
  Screenshot("concurrency-cores-windows");
  ClickRow("core_switches", "POWERPNT.EXE thread 5984");
  EXPECT_EQ(PixelsOf("cores", busiest), 0);
}

TEST_F(ConcurrencyVisualizerSeed, NamesTheThreadThatEndedAWait) {
  OpenFile(CopyOfLabTrace());
  ShowView("Threads");
  // In this frame Main waits for PakReader, whose read was made to take 28.7 ms.
  constexpr Time kRead = 145322239548;
  ShowRange({kRead - 30 * kMs, kRead + 55 * kMs});
  Click(At("PakReader (790)", kRead + 14 * kMs));
  EXPECT_THAT(Details(), AllOf(HasSubstr("Category I/O"), ContainsRegex("Blocked for 28\\.[67]")));
  Follow("Waited for a read");
  EXPECT_THAT(Details(), AllOf(StartsWith("Disk read"), ContainsRegex("PakReader \\(790\\).* issued it")));
  Click(At("Main (788)", kRead + 14 * kMs));
  const auto is_mains_wait = AllOf(HasSubstr("Category Synchronization"),
                                   HasSubstr("PakReader (790) woke it"), HasSubstr("context-switch stacks"));
  EXPECT_THAT(Details(), is_mains_wait);
  Screenshot("concurrency-threads");
  workspace().Announce(viewer::Workspace::kSymbols);
  Settle();
  EXPECT_THAT(Details(), is_mains_wait);

  Find<QToolButton>("Reports").setChecked(true);
  Settle();
  ClickRow("thread_legend", "I/O");
  EXPECT_THAT(Column("thread_profile", 0), ElementsAre("Wait reason: uninterruptible (D)"));
  ShowReport("Disk Operations");
  EXPECT_THAT(Column("disk_operations", 0), ElementsAre("PakReader"));
  QTest::keyClick(&Find<QTreeView>("disk_operations"), Qt::Key_A, Qt::ControlModifier);
  QTest::keyClick(&Find<QTreeView>("disk_operations"), Qt::Key_C, Qt::ControlModifier);
  EXPECT_THAT(QApplication::clipboard()->text().toStdString(), HasSubstr("\nPakReader\t790\tread\t"));
  ShowReport("Per Thread Summary");
  Choose("Dark Theme");
  Screenshot("concurrency-dark");
  ShowView("Cores");
  Screenshot("concurrency-cores");
  Choose("Dark Theme");
}

TEST_F(ConcurrencyVisualizerSeed, AWaitIsFollowedToItsWakerAndItsPathInALowWindow) {
  window->resize(1280, 720);
  OpenFile(CopyOfLabTrace());
  ShowView("Threads");
  constexpr Time kRead = 145322239548;
  ShowRange({kRead - 30 * kMs, kRead + 55 * kMs});
  Click(At("Main (788)", kRead + 14 * kMs));
  EXPECT_LE(window->height(), 720);
  EXPECT_GE(Lanes().height(), 250);
  EXPECT_FALSE(Find<QTabWidget>("thread_reports").isVisible());
  Press("Reports");
  EXPECT_TRUE(Find<QTabWidget>("thread_reports").isVisible());
  Press("Reports");
  EXPECT_THAT(Details(), ContainsRegex("Critical path.*PakReader [a-z]+ 28\\.[67]"));
  Screenshot("concurrency-low");

  Follow("PakReader (790)");
  EXPECT_EQ(workspace().tabs().currentIndex(), 0);
  EXPECT_EQ(View().selected()->item, timeline::Item::kRun);
  EXPECT_EQ(View().trace().TidOf(static_cast<ThreadId>(View().selected()->place.lane->id)), 790);
  Follow("Back");
  Follow("Draw its path");
  const PathTarget& target = View().paths().back()->path.target;
  EXPECT_EQ(View().trace().TidOf(target.thread), 788);
  EXPECT_TRUE(target.range.Contains(kRead + 14 * kMs));
}

TEST_F(ConcurrencyVisualizerSeed, KeepsTheLanesBesideTheTrace) {
  const std::string path = CopyOfLabTrace();
  scratch.Write(
      "disk.dat.stallscope.json",
      R"({"version": 1, "concurrency": {"process": 7, "lanes": {"process:787": {"order": [1, "x"], "hidden": {}}}}})");
  OpenFile(path);
  ShowView("Threads");
  ASSERT_THAT(Process(), StartsWith("game"));
  Pick("sort_threads", "Start");
  const std::vector<std::string> by_start = ShownLanes();
  EXPECT_LT(std::ranges::find(by_start, "game (787)"), std::ranges::find(by_start, "Main (788)"));
  Click(At("Decoder (791)"));
  Press("Pin");
  Drag(At("RenderThread (789)"), At("Decoder (791)") - QPoint(0, 6));
  QTest::mouseClick(&Lanes(), Qt::RightButton, {}, At("game (787)"));
  Choose("Hide");
  const std::vector<std::string> arranged = ShownLanes();
  EXPECT_THAT(std::vector(arranged.begin(), arranged.begin() + 2),
              ElementsAre("RenderThread (789)", "Decoder (791)"));
  ShowReport("Per Thread Summary");
  EXPECT_THAT(Column("thread_summary", 1), ::testing::UnorderedElementsAre("788", "789", "790", "791"));
  Pick("concurrency_process", "chat");

  OpenFile(path);
  ShowView("Threads");
  EXPECT_THAT(Process(), StartsWith("chat"));
  Pick("concurrency_process", "game");
  EXPECT_EQ(ShownLanes(), arranged);
  EXPECT_EQ(Lanes().Layout().fixed, 2);
  Press("Show All");
  EXPECT_EQ(ShownLanes().size(), by_start.size());
}

}  // namespace
}  // namespace stallscope::concurrency
