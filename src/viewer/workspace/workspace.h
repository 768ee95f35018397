// What the parts of the main window share: one trace, one time range and one selection; and the places where
// a part adds its commands, panes and tabs. Parts know this and not each other.
#pragma once

#include <QMainWindow>
#include <QPointer>
#include <QTabWidget>

#include "analysis/objects/object_ref.h"
#include "report/summary.h"
#include "viewer/stored/sidecar.h"
#include "viewer/widgets/job_indicator.h"
#include "viewer/widgets/timeline_widget.h"
#include "viewer/workspace/pane_dock.h"

namespace stallscope::details {
struct Subject;
}

namespace stallscope::viewer {

class Workspace {
 public:
  enum Topic : uint16_t {
    kTrace = 1,      // Another is open, or none. All work that Run started has been cancelled.
    kRange = 2,      // View::range
    kSelection = 4,  // View::selected_range, highlight or tracked
    kItem = 8,       // View::selected, which is what was clicked in the timeline
    kPaths = 16,     // View::paths or chart
    kTheme = 32,
    kSymbols = 64,       // More addresses have names.
    kExplanation = 128,  // explanation and summary
    kCard = 256,         // chosen_card
    kStackRows = 512,    // Which threads are to show their stacks, and how.
  };

  Workspace(QMainWindow& window, QTabWidget& tabs, PaneDock& dock, TimelineWidget& timeline);

  // Both are null while no trace is open.
  const timeline::View* view() const { return timeline_.view(); }
  std::shared_ptr<const Trace> trace() const { return view() ? view()->timeline().trace : nullptr; }
  const QString& trace_path() const { return trace_path_; }
  // Does nothing while no trace is open. The listeners hear of what it changed.
  void Change(const std::function<void(timeline::View&)>& change) { timeline_.Change(change); }

  // Null until it has been worked out, and while it is worked out anew. The summary then says so.
  const std::shared_ptr<const Explanation>& explanation() const { return explanation_; }
  const Summary& summary() const { return summary_; }
  // The finding whose frame or stall is shown, or that was clicked last. May be null.
  const Summary::Card* chosen_card() const { return chosen_card_; }
  void ChooseCard(const Summary::Card* card);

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
  // A tab at the bottom of the window. All but the first are hidden until they are shown.
  void AddPane(const QString& title, QWidget* content, PaneSize size) { dock_.Add(title, content, size); }
  // Leaves the focus where it is. FocusPane is for a command that asks for the pane.
  void ShowPane(QWidget& content) { dock_.Show(content); }
  void FocusPane(QWidget& content);
  PaneDock& dock() const { return dock_; }
  // The first is the timeline. A tab should do no work until it is visible.
  QTabWidget& tabs() const { return tabs_; }
  void ShowTimeline() const { tabs_.setCurrentIndex(0); }
  QMainWindow& window() const { return window_; }

  Sidecar& sidecar() { return sidecar_; }
  // One line in the status bar, for a few seconds.
  void Tell(const QString& message) const;

  // What one part may ask of another. Each is set by the part that does it.
  std::function<void(uint64_t handle, TimeRange)> locate_object;    // Object Viewer
  std::function<void(const Event&)> locate_event;                   // Event Listing
  std::function<void(ObjectRef)> open_object;                       // Object Viewer
  std::function<void(const details::Subject*)> show_details;        // Details
  std::function<void()> show_analysis;                              // The preset analysis tab
  std::function<void(const PathTarget&)> calculate_path;            // Timeline
  std::function<void(size_t)> show_frame;                           // Timeline
  std::function<void(const Summary::Occurrence&)> show_occurrence;  // Timeline

  // For the main window: before it loads a trace, and after each change to the view.
  void SetTracePath(const QString& path);
  void NoticeChanges();
  void SetAnswer(std::shared_ptr<const Explanation> explanation, Summary summary);

 private:
  struct Listener {
    QPointer<QObject> owner;
    unsigned topics;
    std::function<void(unsigned)> hear;
  };
  struct Seen;

  QMainWindow& window_;
  QTabWidget& tabs_;
  PaneDock& dock_;
  TimelineWidget& timeline_;
  JobIndicator* jobs_ = new JobIndicator;
  QString trace_path_;
  Sidecar sidecar_;
  std::shared_ptr<const Explanation> explanation_;
  Summary summary_;
  const Summary::Card* chosen_card_ = nullptr;
  std::vector<Listener> listeners_;
  std::shared_ptr<Seen> seen_;
};

// Each adds one part to the window, which owns its widgets. They are called in this order.
void AddDetailsPane(Workspace& workspace);
void AddAnalysisTabs(Workspace& workspace);
void AddConcurrencyViews(Workspace& workspace);
void AddStackViews(Workspace& workspace);
void AddEventListing(Workspace& workspace);
void AddObjectWindows(Workspace& workspace);

}  // namespace stallscope::viewer
