#include "viewer/workspace/zoom_history.h"

#include <QMenu>
#include <chrono>

#include "viewer/workspace/workspace.h"

namespace stallscope::viewer {

void ZoomHistory::Note(TimeRange range, Time now) {
  constexpr size_t kMostSteps = 1000;
  if (ranges_.empty()) return ranges_.push_back(range);
  if (range == ranges_[at_]) return;
  const bool goes_on = last_change_ && now - *last_change_ < kPause;
  last_change_ = now;
  ranges_.resize(goes_on ? at_ : at_ + 1);
  ranges_.push_back(range);
  if (ranges_.size() > kMostSteps) ranges_.pop_front();
  at_ = ranges_.size() - 1;
}

std::optional<TimeRange> ZoomHistory::Back() {
  return can_go_back() ? std::optional(GoTo(at_ - 1)) : std::nullopt;
}

std::optional<TimeRange> ZoomHistory::Forward() {
  return can_go_forward() ? std::optional(GoTo(at_ + 1)) : std::nullopt;
}

TimeRange ZoomHistory::GoTo(size_t index) {
  last_change_.reset();
  at_ = index;
  return ranges_[at_];
}

void AddZoomHistory(Workspace& workspace, QMenu& menu) {
  const auto history = std::make_shared<ZoomHistory>();
  const auto add = [&](const char* text, const QList<QKeySequence>& keys, auto step) {
    QAction* action = menu.addAction(text, &menu, [=, &workspace] {
      if (const std::optional<TimeRange> range = std::invoke(step, *history))
        workspace.Change([&](timeline::View& view) { view.Show(*range); });
    });
    action->setShortcuts(keys);
    action->setEnabled(false);
    return action;
  };
  QAction* back = add("&Undo Zoom", {Qt::Key_Backspace, {"Alt+Left"}}, &ZoomHistory::Back);
  QAction* forward = add("&Redo Zoom", {{"Shift+Backspace"}, {"Alt+Right"}}, &ZoomHistory::Forward);
  workspace.Listen(&menu, Workspace::kRange, [=, &workspace](unsigned changed) {
    if ((changed & Workspace::kTrace) != 0) *history = {};
    const std::chrono::nanoseconds now = std::chrono::steady_clock::now().time_since_epoch();
    if (const timeline::View* view = workspace.view()) history->Note(view->range(), now.count());
    back->setEnabled(history->can_go_back());
    forward->setEnabled(history->can_go_forward());
  });
}

}  // namespace stallscope::viewer
