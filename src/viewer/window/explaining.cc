// The main window's work on the answer, all in the background: finding the frames, explaining them, and
// walking the path of one frame or stall.
#include "base/memory.h"
#include "report/path_text.h"
#include "report/words.h"
#include "timeline/opening.h"
#include "viewer/widgets/rich_text.h"
#include "viewer/window/main_window.h"

namespace stallscope::viewer {

using timeline::View;

void MainWindow::StartExplaining(const timeline::ViewRequest& request) {
  workspace_->SetAnswer(nullptr, {.headline = "Looking for what was late…"});
  ExplainFrames(request);
}

void MainWindow::ExplainFrames(const timeline::ViewRequest& request) {
  if (timeline_->view() == nullptr) return;
  if (!to_restore_) to_restore_ = PathsOfView();  // A new chart drops the path of a frame.
  // The copy of the view keeps its lanes alive.
  const auto work = [=, this, view = *timeline_->view()](const BackgroundJob::Handle& job) {
    const Trace& trace = view.trace();
    Result<Frames> frames = FindFrames(trace, request.frames);
    job.Post([this, chart = timeline::BuildFrameChart(frames ? *frames : Frames{})] {
      following_.Cancel();  // Its number is one of the old chart's.
      timeline_->Change([&](View& shown) { shown.SetChart(chart); });
    });
    job.Post([this, zones = timeline::ListFrameNames(trace), has_requests = trace.sockets != nullptr] {
      frame_choices_->Offer(zones, has_requests);
    });
    if (!frames) {
      return job.Post([this, error = frames.error()] {
        workspace_->SetAnswer(nullptr, {.headline = "There is nothing to judge: " + error.message});
      });
    }
    const auto explanation = std::make_shared<const Explanation>(
        Explain(trace, std::move(*frames), [&] { return job.cancelled(); }));
    if (job.cancelled()) return;
    job.Post([=, this, summary = Summarise(trace, *explanation),
              opening = timeline::ChooseOpening(view.timeline(), *explanation, view.range())] {
      if (HasNewNames(*workspace_->trace(), explanation->unnamed_code))
        return ExplainFrames(request);  // They came meanwhile.
      timeline_->Change([&](View& shown) { shown.SetOpening(opening); });
      workspace_->SetAnswer(explanation, summary);
      OnExplained(request);
    });
    ReturnFreeMemory();  // That of the frames' paths.
  };
  workspace_->Run(explaining_, "Looking for what was late", work, this, [this] {
    if (!workspace_->explanation()) workspace_->SetAnswer(nullptr, {.headline = "The search was stopped."});
  });
}

void MainWindow::ExplainWithNewNames() {
  const std::shared_ptr<const Explanation>& shown = workspace_->explanation();
  if (shown && HasNewNames(*workspace_->trace(), shown->unnamed_code))
    ExplainFrames({.frames = frame_choices_->options()});
}

void MainWindow::OnExplained(const timeline::ViewRequest& request) {
  const std::optional<LastView> last = std::exchange(to_restore_, std::nullopt);
  if (!request.frame) return last ? RestorePaths(*last) : void();
  const Status checked =
      CheckFrameNumber(*workspace_->trace(), workspace_->explanation()->frames, *request.frame);
  if (!checked) return ShowText("Stallscope", "<p>" + Html(Capitalised(checked.error().message)) + "</p>");
  ShowFrame(*request.frame, request);
}

void MainWindow::ShowOccurrence(const Summary::Occurrence& occurrence) {
  if (occurrence.frame) return ShowFrame(*occurrence.frame);
  if (occurrence.stall) return ShowStall(*occurrence.stall);
  workspace_->ShowTimeline();
  timeline_->Change([&](View& view) { view.ShowWithMargin(occurrence.target.range); });
}

void MainWindow::ShowFrame(size_t number, const timeline::ViewRequest& request) {
  Follow(
      [=, chart = timeline_->view()->chart(), explanation = workspace_->explanation()](const Trace& trace) {
        return timeline::BuildFramePath(trace, chart->frames, number, explanation.get());
      },
      request);
}

void MainWindow::ShowStall(size_t number) {
  Follow([=, stalls = timeline_->view()->opening()->stalls](
             const Trace& trace) { return timeline::BuildStallPath(trace, *stalls, number); },
         {});
}

void MainWindow::Follow(const PathMaker& make, const timeline::ViewRequest& request) {
  workspace_->ShowTimeline();
  timeline_->setFocus();
  workspace_->Run(
      following_, "Finding the critical path",
      [=, this, trace = workspace_->trace()](const BackgroundJob::Handle& job) {
        job.Post([=, this, path = make(*trace)] {
          timeline_->Change([&](View& view) { timeline::ShowRequestedFrame(request, path, view); });
        });
      });
}

void MainWindow::CalculatePath(const PathTarget& target) {
  workspace_->ShowTimeline();
  workspace_->Run(walking_, "Finding the critical path",
                  [=, this, trace = workspace_->trace()](const BackgroundJob::Handle& job) {
                    job.Post([this, path = timeline::BuildPathArea(*trace, target)] {
                      timeline_->Change([&](View& view) { view.AddPath(path); });
                    });
                  });
}

}  // namespace stallscope::viewer
