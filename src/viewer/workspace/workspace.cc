#include "viewer/workspace/workspace.h"

#include <QGuiApplication>
#include <QMenuBar>
#include <QStatusBar>

namespace stallscope::viewer {

namespace {

// In the main window's lower right corner, which leaves most of the timeline in sight; or in the opposite
// one, if another window floats.
void Place(QDockWidget& dock) {
  const QRect room = dock.parentWidget()->geometry().adjusted(24, 64, -24, -48);
  const auto docks = dock.parentWidget()->findChildren<QDockWidget*>();
  const bool is_taken = std::ranges::any_of(docks, [&](const QDockWidget* other) {
    return other != &dock && other->isVisible() && other->isFloating() &&
           other->geometry().contains(room.bottomRight() - QPoint(60, 60));
  });
  dock.resize(dock.property("floating size").toSize().boundedTo(room.size()));
  dock.move(is_taken ? room.topLeft() : room.bottomRight() - dock.rect().bottomRight());
}

}  // namespace

// The view as the listeners last heard of it.
struct Workspace::Seen {
  explicit Seen(const timeline::View* view) {
    if (view == nullptr) return;
    timeline = &view->timeline();
    range = view->range();
    selection = {view->selected_range, view->highlight, view->tracked, view->event_lines};
    if (view->selected()) item = {view->selected()->item, view->selected()->id};
    paths = {view->paths(), view->chart()};
    dark = view->options.dark;
  }

  unsigned TopicsChangedSince(const Seen& old) const {
    if (timeline != old.timeline) return UINT8_MAX;
    return (range == old.range ? 0 : kRange) | (selection == old.selection ? 0 : kSelection) |
           (item == old.item ? 0 : kItem) | (paths == old.paths ? 0 : kPaths) |
           (dark == old.dark ? 0 : kTheme);
  }

  const timeline::Timeline* timeline = nullptr;
  TimeRange range;
  std::tuple<std::optional<TimeRange>, std::shared_ptr<const timeline::Highlight>, std::optional<Time>,
             decltype(timeline::View::event_lines)>
      selection;
  std::pair<std::optional<timeline::Item>, uint32_t> item;
  std::pair<std::vector<std::shared_ptr<const timeline::PathArea>>,
            std::shared_ptr<const timeline::FrameChart>>
      paths;
  bool dark = false;
};

Workspace::Workspace(QMainWindow& window, QTabWidget& tabs, TimelineWidget& timeline)
    : window_(window),
      tabs_(tabs),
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
  if ((topics & kTrace) != 0) jobs_->CancelAll();
  if (topics != 0) Announce(topics);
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

QDockWidget* Workspace::AddWindow(const QString& title, QWidget* content, QSize size) {
  auto* dock = new QDockWidget(title, &window_);
  dock->setObjectName(title);
  dock->setWidget(content);
  const bool is_wide = size.width() > size.height() * 3 / 2 && size.width() > 600;
  window_.addDockWidget(is_wide ? Qt::BottomDockWidgetArea : Qt::RightDockWidgetArea, dock);
  dock->setFloating(true);
  dock->setProperty("floating size", size);
  dock->resize(size);
  // Its button, and not a drag, makes it float.
  QObject::connect(
      dock, &QDockWidget::topLevelChanged, dock,
      [dock](bool floats) {
        if (floats && QGuiApplication::mouseButtons() == Qt::NoButton) Place(*dock);
      },
      Qt::QueuedConnection);
  dock->hide();
  return dock;
}

void Workspace::ShowWindow(QDockWidget& window) {
  if (window.isFloating() && !window.property("placed").toBool()) Place(window);
  window.setProperty("placed", true);
  window.show();
  window.raise();
  window.activateWindow();
  window.widget()->setFocus();
}

void Workspace::Tell(const QString& message) const {
  constexpr int kMilliseconds = 8000;
  window_.statusBar()->showMessage(message, kMilliseconds);
}

}  // namespace stallscope::viewer
