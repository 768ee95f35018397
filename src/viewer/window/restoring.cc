// The main window as the user left it: its place on the screen, and each recent trace's view.
#include <QScreen>

#include "timeline/opening.h"
#include "viewer/window/main_window.h"

namespace stallscope::viewer {
namespace {

using timeline::PathArea;
using timeline::View;

constexpr const char* kGeometry = "window/geometry";
constexpr const char* kPaneShares[] = {"window/narrow_panes", "window/wide_panes"};

std::optional<size_t> NumberOfFrame(const Frames& frames, TimeRange range) {
  const auto found = std::ranges::find(frames.all, range, &Frame::range);
  return found == frames.all.end() ? std::nullopt : std::optional<size_t>(found - frames.all.begin());
}

std::shared_ptr<const PathArea> FollowedPath(const Trace& trace, const Explanation& explanation,
                                             TimeRange range) {
  if (const auto frame = NumberOfFrame(explanation.frames, range))
    return timeline::BuildFramePath(trace, explanation.frames, *frame, &explanation);
  const auto stall =
      explanation.stalls ? NumberOfFrame(explanation.stalls->explained.frames, range) : std::nullopt;
  return stall ? timeline::BuildStallPath(trace, *explanation.stalls, *stall) : nullptr;
}

bool IsOfTrace(const PathTarget& target, const Trace& trace) {
  if (target.zone != kNone<ZoneId>)
    return Index(target.zone) < trace.zones.all.size() && TargetOf(trace, target.zone) == target;
  return Index(target.thread) < trace.threads.size() && !target.range.empty() &&
         target.range.Overlaps(trace.info.range);
}

}  // namespace

void MainWindow::ShowAsLeft() {
  for (size_t i = 0; i < dock_->shares.size(); ++i)
    dock_->shares[i] = std::clamp(settings_.value(kPaneShares[i], dock_->shares[i]).toDouble(), 0.1, 0.8);
  if (restoreGeometry(settings_.value(kGeometry).toByteArray())) return show();
  // How much the window manager's frame adds is not known before it is shown.
  const QRect room = screen()->availableGeometry();
  if (size().grownBy({20, 40, 20, 20}).boundedTo(room.size()) == size().grownBy({20, 40, 20, 20}))
    return show();
  setGeometry(room);
  showMaximized();
}

void MainWindow::closeEvent(QCloseEvent* event) {
  settings_.setValue(kGeometry, saveGeometry());
  for (size_t i = 0; i < dock_->shares.size(); ++i) settings_.setValue(kPaneShares[i], dock_->shares[i]);
  QMainWindow::closeEvent(event);
}

LastView MainWindow::PathsOfView() const {
  const View& view = *timeline_->view();
  LastView last;
  if (!view.shows_opening() && !view.is_focused()) last.level = view.level();
  const PathArea* followed = view.followed_path();
  if (followed != nullptr && !followed->command)
    last.followed = followed->frame ? followed->frame->range : followed->path.target.range;
  return last;
}

void MainWindow::RememberView() {
  const View* view = timeline_->view();
  if (view == nullptr || to_restore_) return;  // The view is not yet what the user left.
  LastView last = PathsOfView();
  last.stamp = capture_.stamp;
  last.range = view->range();
  last.scroll = view->scroll();
  last.folded = view->FoldedTitles();
  last.frames = frame_choices_->options();
  for (const auto& path : view->paths()) {
    if (path.get() != view->followed_path()) last.paths.push_back(path->path.target);
  }
  StoreLastView(capture_.files, last);
}

void MainWindow::RestoreView(const LastView& last) {
  to_restore_ = last;
  timeline_->Change([&](View& view) {
    view.Show(last.range);
    if (last.level) view.SetLevel(*last.level);
    view.SetFoldedTitles(last.folded);
  });
  if (timeline_->view()->range() != timeline_->view()->Whole())
    workspace_->Tell("This is the view that you left. Ctrl+H shows the whole trace.");
}

void MainWindow::RestorePaths(const LastView& last) {
  if (!last.followed && last.paths.empty() && last.scroll == 0) return;
  const auto work = [=, this, trace = workspace_->trace(),
                     explanation = workspace_->explanation()](const BackgroundJob::Handle& job) {
    std::vector<std::shared_ptr<const PathArea>> paths;
    for (const PathTarget& target : last.paths) {
      if (IsOfTrace(target, *trace)) paths.push_back(timeline::BuildPathArea(*trace, target));
    }
    job.Post(
        [=, this, followed = last.followed ? FollowedPath(*trace, *explanation, *last.followed) : nullptr] {
          timeline_->Change([&](View& view) {
            const TimeRange range = view.range();
            for (const auto& path : paths) view.AddPath(path);
            if (followed) view.FollowPath(followed);
            view.Show(range);
            if (followed && last.level) view.SetLevel(*last.level);
            if (last.scroll > 0) view.ScrollTo(last.scroll);
          });
        });
  };
  workspace_->Run(following_, "Finding the critical path", work);
}

}  // namespace stallscope::viewer
