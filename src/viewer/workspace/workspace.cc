#include "viewer/workspace/workspace.h"

#include <QMenuBar>
#include <QStatusBar>

namespace stallscope::viewer {

// The view as the listeners last heard of it.
struct Workspace::Seen {
  explicit Seen(const timeline::View* view) {
    if (view == nullptr) return;
    timeline = &view->timeline();
    range = view->range();
    selection = {view->selected_range, view->highlight, view->tracked, view->event_lines};
    if (const auto& hit = view->selected()) item = {hit->place.lane, hit->item, hit->id, hit->ts};
    paths = {view->paths(), view->chart()};
    dark = view->options.dark;
    stack_rows = view->stacks.OrdersOf(*view);
  }

  unsigned TopicsChangedSince(const Seen& old) const {
    if (timeline != old.timeline) return UINT16_MAX;
    return (range == old.range ? 0 : kRange) | (selection == old.selection ? 0 : kSelection) |
           (item == old.item ? 0 : kItem) | (paths == old.paths ? 0 : kPaths) |
           (dark == old.dark ? 0 : kTheme) | (stack_rows == old.stack_rows ? 0 : kStackRows);
  }

  const timeline::Timeline* timeline = nullptr;
  TimeRange range;
  std::tuple<std::optional<TimeRange>, std::shared_ptr<const timeline::Highlight>, std::optional<Time>,
             decltype(timeline::View::event_lines)>
      selection;
  std::tuple<const timeline::Lane*, std::optional<timeline::Item>, uint32_t, Time> item;
  std::pair<std::vector<std::shared_ptr<const timeline::PathArea>>,
            std::shared_ptr<const timeline::FrameChart>>
      paths;
  bool dark = false;
  std::vector<timeline::StackRows::Order> stack_rows;
};

Workspace::Workspace(QMainWindow& window, QTabWidget& tabs, PaneDock& dock, TimelineWidget& timeline)
    : window_(window),
      tabs_(tabs),
      dock_(dock),
      timeline_(timeline),
      sidecar_([this](const QString& message) { Tell(message); }),
      seen_(std::make_shared<Seen>(nullptr)) {
  window_.statusBar()->addPermanentWidget(jobs_);
  jobs_->hide();
}

void Workspace::Listen(QObject* owner, unsigned topics, const std::function<void(unsigned)>& listener) {
  listeners_.push_back({owner, topics, listener});
}

void Workspace::Announce(unsigned topics) {
  std::erase_if(listeners_, [](const Listener& listener) { return listener.owner.isNull(); });
  for (const Listener& listener : std::vector(listeners_)) {  // One may add another.
    if (listener.owner && (listener.topics & topics) != 0) listener.hear(topics);
  }
}

void Workspace::SetTracePath(const QString& path) {
  trace_path_ = path;
  sidecar_.Open(path);
}

void Workspace::NoticeChanges() {
  const Seen now(view());
  const unsigned topics = now.TopicsChangedSince(std::exchange(*seen_, now));
  if ((topics & kTrace) != 0) {
    jobs_->CancelAll();
    explanation_.reset();
    chosen_card_ = nullptr;
    summary_ = {};
  }
  if (topics != 0) Announce(topics);
}

void Workspace::SetAnswer(std::shared_ptr<const Explanation> explanation, Summary summary) {
  explanation_ = std::move(explanation);
  chosen_card_ = nullptr;
  summary_ = std::move(summary);
  Announce(kExplanation | kCard);
}

void Workspace::ChooseCard(const Summary::Card* card) {
  if (std::exchange(chosen_card_, card) != card) Announce(kCard);
}

void Workspace::Run(BackgroundJob& job, const QString& title, const BackgroundJob::Work& work, QObject* owner,
                    const std::function<void()>& on_cancelled) {
  const auto guarded = [=, this](const BackgroundJob::Handle& handle) {
    try {
      work(handle);
    } catch (const std::bad_alloc&) {
      handle.Post([=, this] {
        Tell(title + ": there is not enough memory");
        if (on_cancelled) on_cancelled();
      });
    }
  };
  jobs_->Watch(job.Start(guarded), title, owner, on_cancelled);
}

QMenu& Workspace::Menu(const QString& title) const {
  for (const QAction* action : window_.menuBar()->actions()) {
    if (action->text().remove('&') == title) return *action->menu();
  }
  return *window_.menuBar()->addMenu(title);
}

QAction* Workspace::AddCommand(const QString& menu, const QString& text, const QList<QKeySequence>& keys,
                               const std::function<void()>& run) {
  QAction* action = Menu(menu).addAction(text, &window_, run);
  action->setShortcuts(keys);
  action->setEnabled(view() != nullptr);
  Listen(action, kTrace, [=, this](unsigned) { action->setEnabled(view() != nullptr); });
  return action;
}

void Workspace::FocusPane(QWidget& content) {
  ShowPane(content);
  content.setFocus();
}

void Workspace::Tell(const QString& message) const {
  constexpr int kMilliseconds = 8000;
  window_.statusBar()->showMessage(message, kMilliseconds);
}

}  // namespace stallscope::viewer
