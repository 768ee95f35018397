#pragma once

#include <QLabel>
#include <QMainWindow>
#include <QProgressBar>
#include <QPushButton>
#include <QSettings>
#include <QStackedWidget>

#include "timeline/picture.h"
#include "viewer/findings/findings_panel.h"
#include "viewer/findings/frame_choices.h"
#include "viewer/stored/last_view.h"
#include "viewer/widgets/background_job.h"
#include "viewer/window/status_bar.h"
#include "viewer/window/tool_bar.h"
#include "viewer/workspace/workspace.h"

namespace stallscope::viewer {

class RecorderWindow;

class MainWindow : public QMainWindow {
 public:
  // Without `dark`, the theme is the one last chosen, or else the system's.
  explicit MainWindow(std::optional<bool> dark = {});
  ~MainWindow() override;

  // With the size and place that it had when it was closed, or else so that it fits the screen.
  void ShowAsLeft();

  // Returns at once; the window shows the progress.
  void Open(const std::vector<std::string>& paths, const timeline::ViewRequest& request = {});

  RecorderWindow& ShowRecorder();

  bool is_loading() const { return !progress_->isHidden() && pages_->currentIndex() == 0; }
  TimelineWidget& timeline() { return *timeline_; }
  TimelineWidget& first_look() { return *first_look_; }
  Workspace& workspace() { return *workspace_; }
  FindingsPanel& findings() { return *findings_; }

 protected:
  void closeEvent(QCloseEvent* event) override;
  void dragEnterEvent(QDragEnterEvent* event) override;
  void dropEvent(QDropEvent* event) override;

 private:
  struct Capture {
    QStringList files;
    QString stamp;
  };
  using PathMaker = std::function<std::shared_ptr<const timeline::PathArea>(const Trace&)>;

  void AddFirstScreen();
  void Refresh();
  void ApplyOptions();

  // In loading.cc.
  QWidget* MakeMessagePage();
  void ShowMessage(const QString& html, bool loading);
  void StopLoading();
  void CloseTrace();
  void ShowFirstLook(timeline::View view);
  void OnNotLoaded(const std::string& message);
  void OnLoaded(const Capture& capture, timeline::View view, timeline::ViewRequest request);

  // In explaining.cc. The first takes the old answer away; the second leaves it until there is a new one.
  void StartExplaining(const timeline::ViewRequest& request);
  void ExplainFrames(const timeline::ViewRequest& request);
  void ExplainWithNewNames();
  void OnExplained(const timeline::ViewRequest& request);
  void ShowOccurrence(const Summary::Occurrence& occurrence);
  void ShowFrame(size_t number, const timeline::ViewRequest& request = {});
  void ShowStall(size_t number);
  void Follow(const PathMaker& make, const timeline::ViewRequest& request);
  void CalculatePath(const PathTarget& target);

  // In restoring.cc.
  LastView PathsOfView() const;
  void RememberView();
  void RestoreView(const LastView& last);
  void RestorePaths(const LastView& last);

  // In opening.cc.
  void OpenFiles(const QStringList& files, const timeline::ViewRequest& request = {});
  void ChooseFiles();
  void FillRecentMenu(QMenu* menu);

  // In menus.cc.
  void AddMenus();
  void AddViewMenu();
  void AddOptionsMenu();
  void AddViewAction(QMenu* menu, const QString& text, const QList<QKeySequence>& keys,
                     const std::function<void(timeline::View&)>& act);
  QAction* AddOption(QMenu* menu, const QString& text, const char* setting, bool initially);
  void FillVsyncMenu(QMenu* menu);
  void AddNotesWindow();
  void ShowText(const QString& title, const QString& html);
  void ShowProblems();

  QSettings settings_;
  QStackedWidget* pages_ = new QStackedWidget;
  QTabWidget* tabs_ = new QTabWidget;
  PaneDock* dock_ = new PaneDock(tabs_);
  FindingsPanel* findings_ = nullptr;
  FrameChoices* frame_choices_ = new FrameChoices;
  ToolBar* tool_bar_ = nullptr;
  TimelineWidget* timeline_ = new TimelineWidget;
  QLabel* message_ = new QLabel;
  QProgressBar* progress_ = new QProgressBar;
  TimelineWidget* first_look_ = new TimelineWidget;
  QPushButton* button_ = new QPushButton;
  QPushButton* record_ = new QPushButton("Record…");
  RecorderWindow* recorder_ = nullptr;
  StatusBar* status_;
  std::optional<Workspace> workspace_;
  QAction* dark_ = nullptr;
  QAction* vsync_ = nullptr;
  QAction* fit_heights_ = nullptr;
  QAction* track_mouse_ = nullptr;
  QAction* event_arrows_ = nullptr;
  QAction* show_status_ = nullptr;
  QAction* show_findings_ = nullptr;
  Capture capture_;
  std::optional<LastView> to_restore_;  // Until the explanation that its paths need has come.
  bool opens_for_analysis_ = false;
  std::optional<bool> applied_dark_;
  BackgroundJob loading_;
  BackgroundJob walking_;
  BackgroundJob explaining_;
  BackgroundJob following_;
};

}  // namespace stallscope::viewer
