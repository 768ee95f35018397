// Loading a trace, and the page that the main window shows until it has one.
#include <QFile>
#include <QVBoxLayout>

#include "base/text.h"
#include "import/first_look.h"
#include "import/inputs.h"
#include "import/load.h"
#include "report/words.h"
#include "viewer/stored/recent_files.h"
#include "viewer/widgets/rich_text.h"
#include "viewer/window/main_window.h"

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

bool AsksForNothing(const timeline::ViewRequest& request) {
  return !request.from && !request.to && !request.zone && !request.level && !request.frame &&
         !request.frames.zone && !request.frames.budget && !request.frames.requests;
}

}  // namespace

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
  connect(button_, &QPushButton::clicked, this,
          [this] { progress_->isHidden() ? ChooseFiles() : StopLoading(); });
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

// Back to the trace that is open, or else to the welcome.
void MainWindow::StopLoading() {
  loading_.Cancel();
  ShowMessage(kWelcome, false);
  if (timeline_->view() != nullptr) pages_->setCurrentWidget(dock_);
}

void MainWindow::CloseTrace() {
  RememberView();
  to_restore_.reset();
  for (BackgroundJob* job : {&walking_, &explaining_, &following_}) job->Cancel();
  timeline_->SetView({});
  workspace_->SetTracePath({});
}

// The trace that is open stays until the other has proved to be one.
void MainWindow::Open(const std::vector<std::string>& paths, const timeline::ViewRequest& request) {
  Capture capture;
  for (const std::string& path : paths) capture.files += QFile::decodeName(path.c_str());
  capture.stamp = StampOf(capture.files);
  opens_for_analysis_ = false;
  ShowMessage("<h3>Loading " + Html(BaseName(paths.front())) + "</h3>", true);
  loading_.Start([=, this](const BackgroundJob::Handle& job) {
    const auto fail = [&](const std::string& message) { job.Post([=, this] { OnNotLoaded(message); }); };
    // Opened once, since each load walks all of a file's buffers, and a new mapping would fault for each.
    const Result<std::vector<InputFile>> files = OpenInputs(paths);
    if (!files) return fail(files.error().message);
    for (const double share : request.from ? std::vector<double>() : FirstLookShares(*files)) {
      const LoadResult start =
          ImportTrace(*files, [&](double) { return !job.cancelled(); }, {.first_share = share});
      if (!start) break;
      job.Post([this, view = View(timeline::BuildTimeline(*start))] { ShowFirstLook(view); });
    }
    int shown = 0;
    const auto report = [&](double share) {
      const int percent = static_cast<int>(share * 80);  // The lanes take the rest.
      if (std::exchange(shown, percent) != percent) job.Post([=, this] { progress_->setValue(percent); });
      return !job.cancelled();
    };
    const LoadResult trace = ImportTrace(*files, report, {request.from, request.to, true});
    if (!trace) return fail(trace.error().message);
    try {
      View view(timeline::BuildTimeline(*trace));
      const Status status = timeline::ApplyRequest(request, view);
      job.Post([=, this] {
        OnLoaded(capture, view, request);
        if (!status) ShowText("Stallscope", "<p>" + Html(Capitalised(status.error().message)) + "</p>");
      });
    } catch (const std::bad_alloc&) {
      fail("There is not enough memory to draw it.");
    }
  });
}

// Each shows more of the trace. One that the user has moved keeps its range.
void MainWindow::ShowFirstLook(View view) {
  CloseTrace();  // One that is large enough for a first look needs the memory.
  view.Show(MovedRange(first_look_->view()).value_or(LoadedRange(view)));
  view.ShowOpening();
  view.options.dark = dark_->isChecked();
  first_look_->SetView(std::move(view));
  first_look_->show();
}

void MainWindow::OnNotLoaded(const std::string& message) {
  const QString html = "<h3>The trace cannot be opened</h3><p>" + Html(message) + "</p>";
  StopLoading();
  timeline_->view() != nullptr ? ShowText("Stallscope", html) : ShowMessage(html, false);
}

void MainWindow::OnLoaded(const Capture& capture, View view, timeline::ViewRequest request) {
  const std::optional<TimeRange> moved = request.zone ? std::nullopt : MovedRange(first_look_->view());
  if (moved) view.Show(*moved);
  CloseTrace();
  capture_ = capture;
  AddRecentCapture(capture.files);
  workspace_->SetTracePath(capture.files.front());
  first_look_->SetView({});
  pages_->setCurrentWidget(dock_);
  workspace_->ShowTimeline();
  timeline_->SetView(std::move(view));
  timeline_->setFocus();
  ApplyOptions();
  if (const auto last = !moved && AsksForNothing(request) ? LoadLastView(capture.files) : std::nullopt) {
    RestoreView(*last);
    request.frames = last->frames;
  }
  frame_choices_->SetOptions(request.frames);
  StartExplaining(request);
  if (opens_for_analysis_ && workspace_->show_analysis) workspace_->show_analysis();
}

}  // namespace stallscope::viewer
