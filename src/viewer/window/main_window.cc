#include "viewer/window/main_window.h"

#include <fmt/core.h>

#include <QFile>
#include <QFileInfo>
#include <QScrollBar>
#include <QVBoxLayout>

#include "base/text.h"
#include "import/first_look.h"
#include "import/load.h"
#include "report/words.h"
#include "viewer/recorder/recorder_window.h"
#include "viewer/stored/recent_files.h"
#include "viewer/widgets/appearance.h"
#include "viewer/widgets/rich_text.h"

namespace stallscope::viewer {
namespace {

using timeline::View;

constexpr const char* kWelcome =
    "<h2>Why was this late?</h2><p>Record this machine, or open a trace from Windows, Linux, Android, "
    "Chrome or PyTorch.<br>You can also drop one here; several files of one capture are merged.</p>";

TimeRange LoadedRange(const View& view) { return view.trace().info.range.ClippedTo(view.trace().info.part); }

std::optional<TimeRange> MovedRange(const View* first_look) {
  if (first_look == nullptr || first_look->range() == LoadedRange(*first_look)) return std::nullopt;
  return first_look->range();
}

}  // namespace

MainWindow::MainWindow(std::optional<bool> dark) : status_(new StatusBar([this] { ShowProblems(); })) {
  dock_->SetSide("Findings", findings_);
  pages_->addWidget(MakeMessagePage());
  tabs_->setObjectName("tabs");
  tabs_->setDocumentMode(true);
  tabs_->addTab(timeline_, "Timeline");
  pages_->addWidget(dock_);
  setCentralWidget(pages_);
  setStatusBar(status_);
  workspace_.emplace(*this, *tabs_, *dock_, *timeline_);
  workspace_->calculate_path = [this](const PathTarget& target) { CalculatePath(target); };
  AddMenus();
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
  timeline_->on_path_wanted = [this](const PathTarget& target) { CalculatePath(target); };
  workspace_->show_frame = timeline_->on_frame_wanted =
      findings_->on_frame_wanted = [this](size_t frame) { ShowFrame(frame); };
  findings_->on_stall_wanted = [this](const PathTarget& target) { ShowStall(target); };
  findings_->on_options_changed = [this](const FrameOptions& options) { ExplainFrames({.frames = options}); };
  workspace_->Listen(this, Workspace::kSymbols, [this](unsigned) { ExplainWithNewNames(); });
  resize(1500, 940);
  ApplyOptions();
  ShowMessage(kWelcome, false);
}

// The parts go while the workspace that they use is still there.
MainWindow::~MainWindow() {
  timeline_->on_changed = nullptr;
  for (BackgroundJob* job : {&loading_, &walking_, &explaining_, &finding_frame_}) job->Cancel();
  workspace_->sidecar().Flush();
  tabs_->blockSignals(true);
  delete dock_->widget(1);
  while (tabs_->count() > 1) delete tabs_->widget(tabs_->count() - 1);
}

QWidget* MainWindow::MakeMessagePage() {
  auto* page = new QWidget;
  auto* layout = new QVBoxLayout(page);
  message_->setObjectName("message");
  message_->setAlignment(Qt::AlignCenter);
  message_->setWordWrap(true);
  message_->setTextFormat(Qt::RichText);
  message_->setTextInteractionFlags(Qt::TextSelectableByMouse);
  progress_->setFixedWidth(360);
  layout->setSpacing(16);
  layout->setContentsMargins(0, 12, 0, 0);
  message_->setContentsMargins(12, 0, 12, 0);
  layout->addStretch();
  layout->addWidget(message_);
  layout->addWidget(progress_, 0, Qt::AlignHCenter);
  auto* buttons = new QHBoxLayout;
  buttons->setSpacing(8);
  buttons->addStretch();
  buttons->addWidget(button_);
  buttons->addWidget(record_);
  buttons->addStretch();
  layout->addLayout(buttons);
  layout->addStretch();
  layout->addWidget(first_look_, 100);
  connect(record_, &QPushButton::clicked, this, [this] { ShowRecorder(); });
  connect(button_, &QPushButton::clicked, this, [this] {
    if (progress_->isHidden()) return ChooseFiles();
    loading_.Cancel();
    ShowMessage(kWelcome, false);
  });
  return page;
}

void MainWindow::ShowMessage(const QString& html, bool loading) {
  message_->setText(html);
  progress_->setVisible(loading);
  record_->setVisible(!loading);
  progress_->setValue(0);
  first_look_->hide();
  first_look_->SetView({});
  button_->setText(loading ? "Cancel" : "Open Trace…");
  pages_->setCurrentIndex(0);
}

void MainWindow::CloseTrace() {
  for (BackgroundJob* job : {&loading_, &walking_, &explaining_, &finding_frame_}) job->Cancel();
  opens_for_analysis_ = false;
  findings_->ShowMessage({});
  timeline_->SetView({});
  workspace_->SetTracePath({});
  ShowMessage(kWelcome, false);
}

void MainWindow::Open(const std::vector<std::string>& paths, const timeline::ViewRequest& request) {
  CloseTrace();
  workspace_->SetTracePath(QFile::decodeName(paths.front().c_str()));
  ShowMessage("<h3>Loading " + Html(BaseName(paths.front())) + "</h3>", true);
  loading_.Start([=, this](const BackgroundJob::Handle& job) {
    const auto fail = [&](const std::string& message) {
      job.Post([=, this] {
        ShowMessage("<h3>The trace cannot be opened</h3><p>" + Html(message) + "</p>", false);
      });
    };
    for (const double share : request.from ? std::vector<double>() : FirstLookShares(paths)) {
      const LoadResult start =
          LoadTrace(paths, [&](double) { return !job.cancelled(); }, {.first_share = share});
      if (!start) break;
      job.Post([this, view = View(timeline::BuildTimeline(*start))] { ShowFirstLook(view); });
    }
    int shown = 0;
    const LoadResult trace = LoadTrace(paths,
                                       [&](double share) {
                                         const int percent =
                                             static_cast<int>(share * 80);  // The lanes take the rest.
                                         if (std::exchange(shown, percent) != percent)
                                           job.Post([=, this] { progress_->setValue(percent); });
                                         return !job.cancelled();
                                       },
                                       {request.from, request.to, true});
    if (!trace) return fail(trace.error().message);
    try {
      View view(timeline::BuildTimeline(*trace));
      const Status status = timeline::ApplyRequest(request, view);
      job.Post([=, this] {
        QStringList files;
        for (const std::string& path : paths) files += QFile::decodeName(path.c_str());
        AddRecentCapture(files);
        OnLoaded(view, request, status);
      });
    } catch (const std::bad_alloc&) {
      fail("There is not enough memory to draw it.");
    }
  });
}

RecorderWindow& MainWindow::ShowRecorder() {
  if (recorder_ == nullptr) {
    recorder_ = new RecorderWindow(this, [this](const QString& path, OpenAs open_as) {
      constexpr int kBusyThreadsAndThoseWithZones = 4;
      OpenFiles({path}, {.level = open_as == OpenAs::kGpuQueues ? timeline::kLowestLevel
                                                                : kBusyThreadsAndThoseWithZones});
      opens_for_analysis_ = open_as == OpenAs::kAnalysis;
      raise();
      activateWindow();
    });
    // Notes and layouts are saved under the open trace's name, and Windows keeps a file that is mapped.
    recorder_->traces().move_trace = [this](const QString& path, const std::function<QString()>& move) {
      const bool is_open = QFileInfo(path) == QFileInfo(workspace_->trace_path());
      if (is_open) CloseTrace();
      if (const QString moved = move(); is_open && !moved.isEmpty()) OpenFiles({moved});
    };
  }
  recorder_->showNormal();
  recorder_->raise();
  recorder_->activateWindow();
  return *recorder_;
}

// Each shows more of the trace. One that the user has moved keeps its range.
void MainWindow::ShowFirstLook(View view) {
  view.Show(MovedRange(first_look_->view()).value_or(LoadedRange(view)));
  view.SetLevel(view.OpeningLevel());
  view.options.dark = dark_->isChecked();
  first_look_->SetView(std::move(view));
  first_look_->show();
}

void MainWindow::OnLoaded(View view, const timeline::ViewRequest& request, const Status& request_status) {
  if (const auto range = MovedRange(first_look_->view()); range && !request.zone) view.Show(*range);
  first_look_->SetView({});
  pages_->setCurrentWidget(dock_);
  workspace_->ShowTimeline();
  timeline_->SetView(std::move(view));
  timeline_->setFocus();
  ApplyOptions();
  findings_->SetOptions(request.frames);
  ExplainFrames(request);
  if (opens_for_analysis_ && workspace_->show_analysis) workspace_->show_analysis();
  if (!request_status) ShowText("Stallscope", "<p>" + Html(request_status.error().message) + "</p>");
}

void MainWindow::CalculatePath(const PathTarget& target) {
  workspace_->ShowTimeline();
  workspace_->Run(walking_, "Finding the critical path",
                  [=, this, trace = timeline_->view()->timeline().trace](const BackgroundJob::Handle& job) {
                    job.Post([this, path = timeline::BuildPathArea(*trace, target)] {
                      timeline_->Change([&](View& view) { view.AddPath(path); });
                    });
                  });
}

void MainWindow::Refresh() {
  workspace_->NoticeChanges();
  const View* view = timeline_->view();
  status_->Show(view);
  if (view == nullptr) return setWindowTitle("Stallscope");
  const std::string title = fmt::format("{} — start {} s, length {} — Stallscope", NameOfTrace(view->trace()),
                                        FormatSeconds(view->range().start - view->trace().info.origin()),
                                        FormatDuration(view->range().length()));
  setWindowTitle(QString::fromStdString(title).replace("[*]", "[*][*]"));  // Qt's placeholder.

  if (std::exchange(has_frame_path_, view->frame_path() != nullptr) && !has_frame_path_)
    findings_->MarkFrame({});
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
