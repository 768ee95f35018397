// The main window's work on frames, all in the background: finding them, explaining them, and one's path.
#include <QTimer>

#include "report/path_text.h"
#include "viewer/widgets/rich_text.h"
#include "viewer/window/main_window.h"

namespace stallscope::viewer {

using timeline::View;

void MainWindow::ExplainFrames(const timeline::ViewRequest& request) {
  if (timeline_->view() == nullptr) return;
  findings_->ShowMessage("Looking for late frames…");
  const auto work = [=, this, trace = workspace_->trace()](const BackgroundJob::Handle& job) {
    Result<Frames> frames = FindFrames(*trace, request.frames);
    job.Post([this, chart = timeline::BuildFrameChart(frames ? *frames : Frames{})] {
      finding_frame_.Cancel();  // Its number is one of the old chart's.
      timeline_->Change([&](View& view) { view.SetChart(chart); });
    });
    job.Post([this, names = timeline::ListFrameNames(*trace)] { findings_->SetFrameNames(names); });
    if (!frames)
      return job.Post([this, error = frames.error()] { findings_->ShowMessage("No frames", error.message); });
    const auto explanation = std::make_shared<const Explanation>(
        Explain(*trace, std::move(*frames), [&] { return job.cancelled(); }));
    job.Post([=, this] { OnExplained(explanation, request); });
  };
  workspace_->Run(explaining_, "Looking for late frames", work, this,
                  [this] { findings_->ShowMessage("No findings", "The search was stopped."); });
}

void MainWindow::ExplainWithNewNames() {
  const std::shared_ptr<const Explanation>& shown = findings_->explanation();
  if (shown && timeline_->view() != nullptr && HasNewNames(timeline_->view()->trace(), shown->unnamed_code))
    ExplainFrames({.frames = findings_->options()});
}

void MainWindow::OnExplained(const std::shared_ptr<const Explanation>& explanation,
                             const timeline::ViewRequest& request) {
  const Trace& trace = timeline_->view()->trace();
  if (HasNewNames(trace, explanation->unnamed_code)) return ExplainFrames(request);  // They came meanwhile.
  findings_->Show(explanation, trace);
  workspace_->SetAnswer(explanation, {});
  if (!request.frame) return;
  const Status checked = CheckFrameNumber(trace, explanation->frames, *request.frame);
  if (!checked) return ShowText("Stallscope", "<p>" + Html(checked.error().message) + "</p>");
  ShowFrame(*request.frame, request);
}

void MainWindow::ShowStall(const PathTarget& target) {
  workspace_->ShowTimeline();
  workspace_->Run(finding_frame_, "Finding the stall's path",
                  [=, this, trace = workspace_->trace()](const BackgroundJob::Handle& job) {
                    job.Post([this, path = timeline::BuildPathArea(*trace, target)] {
                      timeline_->Change([&](View& view) {
                        if (const auto before = std::exchange(stall_path_, path).lock())
                          view.RemovePath(*before);
                        view.AddPath(path);
                        view.ShowWithMargin(path->path.target.range);
                      });
                    });
                  });
}

void MainWindow::ShowFrame(size_t number, const timeline::ViewRequest& request) {
  findings_->MarkFrame(number);
  timeline_->setFocus();
  const View& shown = *timeline_->view();
  workspace_->ShowTimeline();
  workspace_->Run(
      finding_frame_, "Finding the frame's path",
      [=, this, trace = shown.timeline().trace, chart = shown.chart(),
       explanation = findings_->explanation()](const BackgroundJob::Handle& job) {
        job.Post(
            [=, this, path = timeline::BuildFramePath(*trace, chart->frames, number, explanation.get())] {
              timeline_->Change([&](View& view) { timeline::ShowRequestedFrame(request, path, view); });
              // The path's story has just taken some of the room.
              QTimer::singleShot(0, this, [this] { timeline_->Change(&View::RevealCulprit); });
            });
      });
}

}  // namespace stallscope::viewer
