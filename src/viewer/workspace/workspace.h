// What the parts of the main window share: one trace, one time range and one selection; and the places where
// a part adds its commands, windows and tabs. Parts know this and not each other.
#pragma once

#include <QDockWidget>
#include <QMainWindow>
#include <QPointer>
#include <QTabWidget>

#include "viewer/stored/sidecar.h"
#include "viewer/widgets/job_indicator.h"
#include "viewer/widgets/timeline_widget.h"

namespace stallscope::viewer {

class Workspace {
 public:
  enum Topic : uint8_t {
    kTrace = 1,      // Another is open, or none. All work that Run started has been cancelled.
    kRange = 2,      // View::range
    kSelection = 4,  // View::selected_range, highlight or tracked
    kItem = 8,       // View::selected, which is what was clicked in the timeline
    kPaths = 16,     // View::paths or chart
    kTheme = 32,
    kSymbols = 64,  // More addresses have names.
  };

  Workspace(QMainWindow& window, QTabWidget& tabs, TimelineWidget& timeline);

  // Both are null while no trace is open.
  const timeline::View* view() const { return timeline_.view(); }
  std::shared_ptr<const Trace> trace() const { return view() ? view()->timeline().trace : nullptr; }
  const QString& trace_path() const { return trace_path_; }
  // Does nothing while no trace is open. The listeners hear of what it changed.
  void Change(const std::function<void(timeline::View&)>& change) { timeline_.Change(change); }

  // Until `owner` is destroyed. Of a new trace a listener hears once, with all topics set.
  void Listen(QObject* owner, unsigned topics, const std::function<void(unsigned changed)>& listener);
  void Announce(unsigned topics);

  // Starts `work` on `job`. If it takes long, the status bar shows `title` ("Sorting") and can cancel it.
  void Run(BackgroundJob& job, const QString& title, const BackgroundJob::Work& work,
           QObject* owner = nullptr, const std::function<void()>& on_cancelled = {});
  bool is_busy() const { return jobs_->is_busy(); }

  // `title` is that of one in the menu bar, without its ampersand.
  QMenu& Menu(const QString& title) const;
  // Its keys work whichever panel has the focus. It is disabled while no trace is open.
  QAction* AddCommand(const QString& menu, const QString& text, const QList<QKeySequence>& keys,
                      const std::function<void()>& run);
  // Hidden at first. It floats when first shown, and can be docked.
  QDockWidget* AddWindow(const QString& title, QWidget* content, QSize size);
  static void ShowWindow(QDockWidget& window);
  // The first is the timeline. A tab should do no work until it is visible.
  QTabWidget& tabs() const { return tabs_; }
  void ShowTimeline() const { tabs_.setCurrentIndex(0); }
  QMainWindow& window() const { return window_; }

  Sidecar& sidecar() { return sidecar_; }
  // One line in the status bar, for a few seconds.
  void Tell(const QString& message) const;

  // What one part may ask of another. Each is set by the part that does it.
  std::function<void(uint64_t handle, TimeRange)> locate_object;  // Object Viewer
  std::function<void(const Event&)> locate_event;                 // Event Listing
  std::function<void()> show_analysis;                            // The preset analysis tab
  std::function<void(const PathTarget&)> calculate_path;          // Timeline

  // For the main window: before it loads a trace, and after each change to the view.
  void SetTracePath(const QString& path);
  void NoticeChanges();

 private:
  struct Listener {
    QPointer<QObject> owner;
    unsigned topics;
    std::function<void(unsigned)> hear;
  };
  struct Seen;

  QMainWindow& window_;
  QTabWidget& tabs_;
  TimelineWidget& timeline_;
  JobIndicator* jobs_ = new JobIndicator;
  QString trace_path_;
  Sidecar sidecar_;
  std::vector<Listener> listeners_;
  std::shared_ptr<Seen> seen_;
};

// Each adds one part to the window, which owns its widgets. They are called in this order.
void AddAnalysisTabs(Workspace& workspace);
void AddConcurrencyViews(Workspace& workspace);
void AddStackViews(Workspace& workspace);
void AddEventListing(Workspace& workspace);
void AddObjectWindows(Workspace& workspace);

}  // namespace stallscope::viewer
