#include "viewer/concurrency/lane_plot.h"

#include <QMouseEvent>
#include <cmath>

#include "timeline/concurrency/paint.h"
#include "viewer/concurrency/saved.h"
#include "viewer/widgets/time_input.h"

namespace stallscope::concurrency {

using viewer::Workspace;

LanePlot::LanePlot(Workspace& workspace)
    : ScrollingPlot(workspace),
      pin_(AddLaneAction("Pin", [](Board& board) { board.PinSelected(!board.is_selection_pinned()); })),
      up_(AddLaneAction("Move Up", [](Board& board) { board.MoveSelected(true); })),
      down_(AddLaneAction("Move Down", [](Board& board) { board.MoveSelected(false); })),
      hide_(AddLaneAction("Hide", &Board::HideSelected)),
      hide_others_(AddLaneAction("Hide Others", &Board::HideOthers)),
      show_all_(AddLaneAction("Show All", &Board::ShowAll)) {
  setObjectName("thread_lanes");
  // Esc, or a choice in another part of the window, ends the pick.
  workspace.Listen(this, Workspace::kSelection, [this](unsigned) {
    const timeline::View* view = this->workspace().view();
    if (pick_ && view != nullptr && view->highlight != highlight_) SetPick({});
  });
  Refresh();
}

QAction* LanePlot::AddLaneAction(const QString& text, const std::function<void(Board&)>& change) {
  QAction* action = addAction(text);
  connect(action, &QAction::triggered, this, [=, this] { Arrange(change); });
  return action;
}

void LanePlot::SetChannels(std::shared_ptr<const Channels> channels, bool is_rebuilt) {
  drag_.reset();
  if (is_rebuilt && board_) {
    board_->Rebind(std::move(channels));
    if (pick_ && pick_->segment) {
      const Trace& trace = *board_->channels().activity->trace;
      BlockingReader reader(trace);
      pick_->segment = ReadSegment(trace, *(*board_)[pick_->lane].thread, pick_->index, reader);
    }
  } else {
    board_.reset();
    pick_.reset();
    if (channels)
      board_.emplace(channels, LoadArrangement(workspace().sidecar(), channels->activity->subject.key));
    ScrollTo(0);
  }
  Refresh();
}

BoardLayout LanePlot::Layout() const {
  return board_ ? board_->Arrange(static_cast<float>(height()), scroll()) : BoardLayout{};
}

void LanePlot::Refresh() {
  const bool has_selection = board_ && board_->has_selection();
  for (QAction* action : {pin_, up_, down_, hide_, hide_others_}) action->setEnabled(has_selection);
  pin_->setText(board_ && board_->is_selection_pinned() ? "Unpin" : "Pin");
  const size_t hidden = board_ ? board_->Hidden().size() : 0;
  show_all_->setEnabled(hidden > 0);
  show_all_->setText(hidden > 0 ? QString("Show All (%1 hidden)").arg(hidden) : "Show All");
  Refit();
}

void LanePlot::Arrange(const std::function<void(Board&)>& change) {
  if (!board_) return;
  const std::vector<ThreadId> threads = board_->ShownThreads();
  change(*board_);
  SaveArrangement(workspace().sidecar(), board_->channels().activity->subject.key, board_->Save());
  Refresh();
  const std::vector<size_t> shown = board_->Shown();
  const auto selected =
      std::ranges::find_if(shown, [this](size_t lane) { return board_->is_selected(lane); });
  if (selected != shown.end()) ScrollIntoSight(*selected);
  if (board_->ShownThreads() != threads) on_lanes_shown();
}

void LanePlot::ScrollIntoSight(size_t lane) {
  const BoardLayout layout = Layout();
  const BoardLayout::Row* row = layout.Find(lane);
  if (row != nullptr && row->bottom <= static_cast<float>(height())) return;
  const std::vector<size_t> shown = board_->Shown();
  const auto place = std::ranges::find(shown, lane);
  if (place != shown.end()) ScrollTo(std::max<size_t>(place - shown.begin(), layout.fixed) - layout.fixed);
}

void LanePlot::Reveal(const std::vector<ThreadId>& threads) {
  if (!board_) return;
  board_->ClearSelection();
  std::vector<ThreadId> sorted = threads;
  std::ranges::sort(sorted);
  std::optional<size_t> first;
  for (const size_t lane : board_->Shown()) {
    const ThreadActivity* thread = (*board_)[lane].thread;
    if (thread == nullptr || !std::ranges::binary_search(sorted, thread->thread)) continue;
    board_->Select(lane, Board::Selecting::kToggle);
    if (!first) first = lane;
  }
  if (first) ScrollIntoSight(*first);
  Refresh();
}

void LanePlot::SetPick(std::optional<Pick> pick) {
  pick_ = std::move(pick);
  const std::shared_ptr<const timeline::Highlight> old = std::exchange(highlight_, nullptr);
  if (pick_) {
    timeline::Highlight highlight{{pick_->range}};
    if (pick_->segment) highlight.threads = {pick_->segment->thread};
    highlight_ = std::make_shared<const timeline::Highlight>(std::move(highlight));
  }
  if (highlight_ || (old && workspace().view()->highlight == old)) {
    workspace().Change([this](timeline::View& view) {
      view.highlight = highlight_;
      view.Select({});
    });
  }
  update();
  const auto subject = pick_ ? SubjectOf(*workspace().view(), *board_, *pick_) : std::nullopt;
  workspace().show_details(subject ? &*subject : nullptr);
}

void LanePlot::Paint(const timeline::View& view, const timeline::Axis& axis, timeline::Canvas& canvas) {
  if (!board_) return;
  const timeline::Theme& theme = timeline::ThemeFor(view.options.dark);
  const BoardLayout layout = Layout();
  PaintThreads(*board_, layout, pick_, axis, theme, canvas);
  const BoardLayout::Row* row = drag_ && drag_->target ? layout.Find(drag_->target->first) : nullptr;
  if (row == nullptr) return;
  const float y = drag_->target->second ? row->bottom : row->top;
  canvas.Add({{0, y - 1, canvas.clip().right, y + 1}, theme.selection});
}

timeline::Tooltip LanePlot::TooltipAt(timeline::Point point) const {
  return board_ ? ThreadsTooltip(*board_, Layout(), axis(), point) : timeline::Tooltip{};
}

void LanePlot::Click(timeline::Point point) {
  if (board_) SetPick(PickAt(*board_, Layout(), axis(), point));
}

void LanePlot::FillMenu(QMenu& menu, timeline::Point point) {
  constexpr size_t kMostListed = 40;
  if (!board_) return;
  const BoardLayout layout = Layout();
  const BoardLayout::Row* row = layout.At(point.y);
  if (row != nullptr && !board_->is_selected(row->lane)) board_->Select(row->lane, Board::Selecting::kOnly);
  Refresh();
  menu.addActions(actions());
  std::vector<size_t> hidden = board_->Hidden();
  hidden.resize(std::min(hidden.size(), kMostListed));
  QMenu* show_one = menu.addMenu("Show");
  show_one->setEnabled(!hidden.empty());
  for (const size_t lane : hidden) {
    show_one->addAction(PlainText((*board_)[lane].label).left(60).replace("&", "&&"), this, [lane, this] {
      Arrange([lane](Board& board) {
        if (lane < board.channels().all.size()) board.Show(lane);
      });
    });
  }
  if (row == nullptr || (*board_)[row->lane].thread == nullptr) return;
  const timeline::View& view = *workspace().view();
  const PathTarget target{(*board_)[row->lane].thread->thread, ReportedRange(view)};
  menu.addSeparator();
  menu.addAction(QString("Calculate Critical Path of This Thread over the ") +
                     (view.selected_range ? "Selection" : "View"),
                 this, [target, this] { workspace().calculate_path(target); });
}

void LanePlot::keyPressEvent(QKeyEvent* event) {
  const bool alt = event->modifiers().testFlag(Qt::AltModifier);
  if (event->key() == Qt::Key_Delete) return hide_->trigger();
  if (alt && event->key() == Qt::Key_Up) return up_->trigger();
  if (alt && event->key() == Qt::Key_Down) return down_->trigger();
  if (event->key() == Qt::Key_Escape && board_ && board_->has_selection() && !pick_) {
    board_->ClearSelection();
    return Refresh();
  }
  ScrollingPlot::keyPressEvent(event);
}

void LanePlot::mousePressEvent(QMouseEvent* event) {
  const timeline::Point point = viewer::PointOf(event->position());
  if (!board_ || event->button() != Qt::LeftButton || point.x >= kLabelMargin)
    return ScrollingPlot::mousePressEvent(event);
  const BoardLayout layout = Layout();
  const BoardLayout::Row* row = layout.At(point.y);
  if (row == nullptr) {
    board_->ClearSelection();
  } else if (event->modifiers().testFlag(Qt::ControlModifier)) {
    board_->Select(row->lane, Board::Selecting::kToggle);
  } else if (event->modifiers().testFlag(Qt::ShiftModifier)) {
    board_->Select(row->lane, Board::Selecting::kThrough);
  } else {
    if (!board_->is_selected(row->lane)) board_->Select(row->lane, Board::Selecting::kOnly);
    drag_ = Drag{row->lane, point.y};
  }
  Refresh();
}

void LanePlot::mouseMoveEvent(QMouseEvent* event) {
  if (!drag_) return ScrollingPlot::mouseMoveEvent(event);
  const float y = viewer::PointOf(event->position()).y;
  if (!drag_->target && std::abs(y - drag_->from) < 4) return;
  if (y < 0 && scroll() > 0) ScrollTo(scroll() - 1);
  if (y > static_cast<float>(height())) ScrollTo(scroll() + 1);
  const BoardLayout layout = Layout();
  if (layout.rows.empty()) return;
  const BoardLayout::Row* row = layout.At(y);
  if (row == nullptr) row = y < 0 ? &layout.rows.front() : &layout.rows.back();
  drag_->target = {row->lane, y > (row->top + row->bottom) / 2};
  update();
}

void LanePlot::mouseReleaseEvent(QMouseEvent* event) {
  if (!drag_ || event->button() != Qt::LeftButton) return ScrollingPlot::mouseReleaseEvent(event);
  const Drag drag = *std::exchange(drag_, std::nullopt);
  if (drag.target)
    return Arrange([&](Board& board) { board.MoveSelectedTo(drag.target->first, drag.target->second); });
  board_->Select(drag.lane, Board::Selecting::kOnly);
  Refresh();
}

}  // namespace stallscope::concurrency
