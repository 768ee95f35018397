#include "viewer/window/main_window.h"

#include <fmt/core.h>

#include <QFileInfo>
#include <QVBoxLayout>

#include "base/text.h"
#include "report/words.h"
#include "timeline/time_text.h"
#include "viewer/findings/answer_band.h"
#include "viewer/recorder/recorder_window.h"
#include "viewer/widgets/appearance.h"

namespace stallscope::viewer {

using timeline::View;

MainWindow::MainWindow(std::optional<bool> dark) : status_(new StatusBar([this] { ShowProblems(); })) {
  pages_->addWidget(MakeMessagePage());
  pages_->addWidget(dock_);
  setCentralWidget(pages_);
  setStatusBar(status_);
  workspace_.emplace(*this, *tabs_, *dock_, *timeline_);
  AddMenus();
  AddFirstScreen();
  for (const auto add : {AddDetailsPane, AddAnalysisTabs, AddConcurrencyViews, AddStackViews, AddEventListing,
                         AddObjectWindows})
    add(*workspace_);
  AddNotesWindow();
  setAcceptDrops(true);
  if (dark) {
    const QSignalBlocker for_this_run_only(dark_);
    dark_->setChecked(*dark);
  }
  timeline_->on_changed = [this] { Refresh(); };
  workspace_->calculate_path =
      timeline_->on_path_wanted = [this](const PathTarget& target) { CalculatePath(target); };
  workspace_->show_frame = timeline_->on_frame_wanted = [this](size_t frame) { ShowFrame(frame); };
  timeline_->on_stall_wanted = [this](size_t stall) { ShowStall(stall); };
  workspace_->show_occurrence = [this](const Summary::Occurrence& occurrence) { ShowOccurrence(occurrence); };
  frame_choices_->on_changed = [this] { StartExplaining({.frames = frame_choices_->options()}); };
  frame_choices_->on_mistake = [this](const QString& message) { workspace_->Tell(message); };
  workspace_->Listen(this, Workspace::kSymbols, [this](unsigned) { ExplainWithNewNames(); });
  resize(1500, 940);
  ApplyOptions();
  StopLoading();
}

void MainWindow::AddFirstScreen() {
  auto* page = new QWidget;
  page->setFocusProxy(timeline_);
  auto* layout = new QVBoxLayout(page);
  layout->setContentsMargins({});
  layout->setSpacing(0);
  layout->addWidget(MakeAnswerBand(*workspace_));
  layout->addWidget(timeline_, 1);
  tabs_->setObjectName("tabs");
  tabs_->setDocumentMode(true);
  tabs_->addTab(page, "Timeline");
  tabs_->setCornerWidget(tool_bar_ = new ToolBar(*workspace_, frame_choices_));
  dock_->SetSide("Findings", findings_ = new FindingsPanel(*workspace_));
  // The other tabs have tables of their own, and need the height. Each remembers what the user chose.
  connect(tabs_, &QTabWidget::currentChanged, this,
          [this, before = 0, unfolded = std::set{0}](int tab) mutable {
            dock_->is_folded() ? void(unfolded.erase(before)) : void(unfolded.insert(before));
            dock_->SetFolded(!unfolded.contains(before = tab));
          });
}

// The parts go while the workspace that they use is still there.
MainWindow::~MainWindow() {
  RememberView();
  timeline_->on_changed = nullptr;
  for (BackgroundJob* job : {&loading_, &walking_, &explaining_, &following_}) job->Cancel();
  workspace_->sidecar().Flush();
  tabs_->blockSignals(true);
  delete dock_->widget(1);
  while (tabs_->count() > 1) delete tabs_->widget(tabs_->count() - 1);
}

RecorderWindow& MainWindow::ShowRecorder() {
  if (recorder_ == nullptr) {
    recorder_ = new RecorderWindow(this, [this](const QString& path, OpenAs open_as) {
      OpenFiles({path}, {.level = open_as == OpenAs::kGpuQueues ? std::optional(timeline::kLowestLevel)
                                                                : std::nullopt});
      opens_for_analysis_ = open_as == OpenAs::kAnalysis;
      raise();
      activateWindow();
    });
    // Notes and layouts are saved under the open trace's name, and Windows keeps a file that is mapped.
    recorder_->traces().move_trace = [this](const QString& path, const std::function<QString()>& move) {
      const bool is_open = QFileInfo(path) == QFileInfo(workspace_->trace_path());
      if (is_open) {
        CloseTrace();
        StopLoading();
      }
      if (const QString moved = move(); is_open && !moved.isEmpty()) OpenFiles({moved});
    };
  }
  recorder_->showNormal();
  recorder_->raise();
  recorder_->activateWindow();
  return *recorder_;
}

void MainWindow::Refresh() {
  workspace_->NoticeChanges();
  const View* view = timeline_->view();
  status_->Show(view);
  if (view == nullptr) return setWindowTitle("Stallscope");
  const std::string title =
      fmt::format("{} — start {}, length {} — Stallscope", NameOfTrace(view->trace()),
                  timeline::TimeInView(*view, view->range().start), FormatDuration(view->range().length()));
  setWindowTitle(QString::fromStdString(title).replace("[*]", "[*][*]"));  // Qt's placeholder.
  tool_bar_->Show(*view);
}

void MainWindow::ApplyOptions() {
  if (std::exchange(applied_dark_, dark_->isChecked()) != dark_->isChecked()) ApplyTheme(dark_->isChecked());
  status_->setVisible(show_status_->isChecked());
  dock_->SetSideWanted(show_findings_->isChecked());
  timeline_->tracks_mouse = track_mouse_->isChecked();
  timeline_->Change([this](View& view) {
    view.options = {dark_->isChecked(), fit_heights_->isChecked(), event_arrows_->isChecked()};
    view.ScrollTo(view.scroll());
    if (!track_mouse_->isChecked()) view.tracked.reset();
    const Gpu& gpu = view.trace().gpu;
    if (gpu.displays.empty()) return;
    const DisplayId first = gpu.displays.IdOf(*std::ranges::min_element(gpu.displays, {}, &Display::number));
    view.vsync_lines.erase(first);
    if (vsync_->isChecked()) view.vsync_lines.insert(first);
  });
}

}  // namespace stallscope::viewer
