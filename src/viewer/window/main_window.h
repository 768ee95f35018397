#pragma once

#include <QLabel>
#include <QMainWindow>
#include <QProgressBar>
#include <QPushButton>
#include <QSettings>
#include <QSplitter>
#include <QStackedWidget>
#include <QTextBrowser>

#include "timeline/picture.h"
#include "viewer/findings/findings_panel.h"
#include "viewer/widgets/background_job.h"
#include "viewer/window/status_bar.h"
#include "viewer/workspace/workspace.h"

namespace stallscope::viewer {

class RecorderWindow;

class MainWindow : public QMainWindow {
 public:
  // Without `dark`, the theme is the one last chosen, or else the system's.
  explicit MainWindow(std::optional<bool> dark = {});
  ~MainWindow() override;

  // Returns at once; the window shows the progress.
  void Open(const std::vector<std::string>& paths, const timeline::ViewRequest& request = {});

  RecorderWindow& ShowRecorder();

  TimelineWidget& timeline() { return *timeline_; }
  TimelineWidget& first_look() { return *first_look_; }
  Workspace& workspace() { return *workspace_; }
  FindingsPanel& findings() { return *findings_; }

 protected:
  void dragEnterEvent(QDragEnterEvent* event) override;
  void dropEvent(QDropEvent* event) override;

 private:
  QWidget* MakeMessagePage();
  void ShowMessage(const QString& html, bool loading);
  void ShowFirstLook(timeline::View view);
  void CloseTrace();
  void OnLoaded(timeline::View view, const timeline::ViewRequest& request, const Status& request_status);
  void CalculatePath(const PathTarget& target);
  void Refresh();
  void ApplyOptions();

  // In explaining.cc.
  void ExplainFrames(const timeline::ViewRequest& request);
  void ExplainWithNewNames();
  void OnExplained(const std::shared_ptr<const Explanation>& explanation,
                   const timeline::ViewRequest& request);
  void ShowFrame(size_t number, const timeline::ViewRequest& request = {});
  void ShowStall(const PathTarget& target);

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
  FindingsPanel* findings_ = new FindingsPanel;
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
  bool has_frame_path_ = false;
  bool opens_for_analysis_ = false;
  std::weak_ptr<const timeline::PathArea> stall_path_;
  std::optional<bool> applied_dark_;
  BackgroundJob loading_;
  BackgroundJob walking_;
  BackgroundJob explaining_;
  BackgroundJob finding_frame_;
};

}  // namespace stallscope::viewer
