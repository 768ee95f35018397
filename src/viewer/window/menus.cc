// The main window's menus, with GPUView's names and keys.

#include <QMenuBar>
#include <QMessageBox>

#include "base/demo_trace.h"
#include "viewer/stored/notes.h"
#include "viewer/widgets/appearance.h"
#include "viewer/widgets/rich_text.h"
#include "viewer/window/command_search.h"
#include "viewer/window/key_list.h"
#include "viewer/window/main_window.h"
#include "viewer/workspace/zoom_history.h"

namespace stallscope::viewer {

using timeline::View;

void MainWindow::AddMenus() {
  QMenu* file = menuBar()->addMenu("&File");
  file->addAction("&Open…", QKeySequence("Ctrl+Shift+O"), this,
                  &MainWindow::ChooseFiles);  // Ctrl+O is GPUView's Object Viewer.
  QMenu* recent = file->addMenu("Open Re&cent");
  connect(recent, &QMenu::aboutToShow, this, [=, this] { FillRecentMenu(recent); });
  if (const auto demo = FindDemoTrace())
    file->addAction("Open the &Demo", this, [=, this] { Open({demo->string()}); });
  file->addAction("&Record…", QKeySequence("Ctrl+R"), this, [this] { ShowRecorder(); });
  file->addAction("&Problems in This Trace", this, &MainWindow::ShowProblems);
  file->addSeparator();
  file->addAction("E&xit", QKeySequence("Ctrl+Q"), this, &QWidget::close);
  AddViewMenu();
  menuBar()->addMenu("&Tools");
  menuBar()->addMenu("&Charts");
  AddOptionsMenu();
  QMenu* help = menuBar()->addMenu("&Help");
  help->addAction("&Search Commands…", QKeySequence("Ctrl+K"), this,
                  [this] { (new CommandSearch(*this, ListCommands(*menuBar())))->open(); });
  help->addAction("&Keys and Mouse", QKeySequence(Qt::Key_F1), this,
                  [this] { ShowKeyList(*this, ListCommands(*menuBar())); });
  help->addAction("&About", this, [this] {
    ShowText("About Stallscope",
             "<h3>Stallscope " STALLSCOPE_VERSION
             "</h3><p>Finds out why something was late, from a system-wide CPU and GPU trace.</p>");
  });
}

void MainWindow::AddViewAction(QMenu* menu, const QString& text, const QList<QKeySequence>& keys,
                               const std::function<void(View&)>& act) {
  menu->addAction(text, this, [=, this] { timeline_->Change(act); })->setShortcuts(keys);
}

void MainWindow::AddViewMenu() {
  QMenu* menu = menuBar()->addMenu("&View");
  QMenu* process = menu->addMenu("&Process");
  AddViewAction(process, "&Next Level", {{"Ctrl+P"}},
                [](View& view) { view.SetLevel(view.level() % timeline::kHighestLevel + 1); });
  AddViewAction(process, "&More Threads", {Qt::Key_Plus, Qt::Key_Equal},
                [](View& view) { view.SetLevel(view.level() + 1); });
  AddViewAction(process, "&Fewer Threads", {Qt::Key_Minus},
                [](View& view) { view.SetLevel(view.level() - 1); });
  process->addSeparator();
  AddViewAction(process, "Threads That Matter", {Qt::Key_0}, &View::ShowShortList);
  for (int level = timeline::kLowestLevel; level <= timeline::kHighestLevel; ++level) {
    AddViewAction(process, kLevelNames[level - 1], {Qt::Key_0 + level},
                  [level](View& view) { view.SetLevel(level); });
  }

  QMenu* frames = menu->addMenu("&Findings");
  frames->addAction("&Next Late Frame or Stall", QKeySequence(Qt::Key_N), this,
                    [this] { findings_->Step(true); });
  frames->addAction("&Previous Late Frame or Stall", QKeySequence("Shift+N"), this,
                    [this] { findings_->Step(false); });

  QMenu* zoom = menu->addMenu("&Zoom");
  AddViewAction(zoom, "Zoom &In", {Qt::Key_A}, [](View& view) { view.Zoom(2); });
  AddViewAction(zoom, "Zoom In 10×", {Qt::Key_S}, [](View& view) { view.Zoom(20); });
  AddViewAction(zoom, "Zoom &Out", {Qt::Key_Z}, [](View& view) { view.Zoom(1.0 / 2); });
  AddViewAction(zoom, "Zoom Out 10×", {Qt::Key_X}, [](View& view) { view.Zoom(1.0 / 20); });
  AddViewAction(zoom, "Zoom &Home", {{"Ctrl+H"}}, &View::ShowAll);
  AddViewAction(zoom, "Zoom to &Selection", {{"Ctrl+Z"}}, &View::ShowSelection);
  AddViewAction(zoom, "&Fix (Centre the Selection)", {}, [](View& view) {
    const TimeRange range = view.selected_range.value_or(view.range());
    view.CenterOn(range.start + range.length() / 2);
  });
  zoom->addSeparator();
  AddZoomHistory(*workspace_, *zoom);
}

void MainWindow::AddNotesWindow() {
  auto* notes = new NotesEdit;
  notes->on_trouble = [this](const QString& message) { workspace_->Tell(message); };
  workspace_->AddPane("Notes", notes, PaneSize::kNarrow);
  workspace_->AddCommand("Tools", "&Notes", {{"Ctrl+Shift+N"}}, [=, this] { workspace_->FocusPane(*notes); });
  workspace_->Listen(notes, Workspace::kTrace, [=, this](unsigned) {
    notes->SetTrace(workspace_->view() != nullptr ? workspace_->trace_path() : QString());
  });
}

// With a `setting`, the choice is kept across restarts.
QAction* MainWindow::AddOption(QMenu* menu, const QString& text, const char* setting, bool initially) {
  QAction* action = menu->addAction(text);
  action->setCheckable(true);
  action->setChecked(setting == nullptr ? initially : settings_.value(setting, initially).toBool());
  connect(action, &QAction::toggled, this, [=, this](bool checked) {
    if (setting != nullptr) settings_.setValue(setting, checked);
    ApplyOptions();
  });
  return action;
}

void MainWindow::AddOptionsMenu() {
  QMenu* menu = menuBar()->addMenu("&Options");
  vsync_ = AddOption(menu, "&VSync Lines", "options/vsync", false);
  vsync_->setShortcut(Qt::Key_F8);
  QMenu* others = menu->addMenu("VSync Lines of &Other Displays");
  connect(others, &QMenu::aboutToShow, this, [=, this] { FillVsyncMenu(others); });
  fit_heights_ = AddOption(menu, "Dynamically Recalculate &Heights", "options/fit_heights", false);
  track_mouse_ = AddOption(menu, "&Track Mouse Cursor", "options/track_mouse", false);
  event_arrows_ = AddOption(menu, "Show &Arrow on Event Line", nullptr, true);
  show_findings_ = AddOption(menu, "Show &Findings", nullptr, true);
  show_findings_->setShortcut(Qt::Key_F9);
  menu->addAction("Fold or Unfold the &Panes", QKeySequence(Qt::Key_F10), this,
                  [this] { dock_->SetFolded(!dock_->is_folded()); });
  show_status_ = AddOption(menu, "Show &Status Bar", nullptr, true);
  menu->addSeparator();
  dark_ = AddOption(menu, "&Dark Theme", "options/dark", SystemPrefersDark());
}

void MainWindow::FillVsyncMenu(QMenu* menu) {
  menu->clear();
  if (const View* view = timeline_->view(); view != nullptr && !view->trace().gpu.displays.empty()) {
    const auto& displays = view->trace().gpu.displays;
    const Display& first = *std::ranges::min_element(displays, {}, &Display::number);
    for (const Display& display : displays) {
      if (&display == &first) continue;
      const DisplayId id = displays.IdOf(display);
      AddViewAction(menu, QString("Display %1").arg(display.number), {}, [id](View& changed) {
        if (changed.vsync_lines.erase(id) == 0 && Index(id) < changed.trace().gpu.displays.size())
          changed.vsync_lines.insert(id);
      });
      menu->actions().back()->setCheckable(true);
      menu->actions().back()->setChecked(view->vsync_lines.contains(id));
    }
  }
  if (menu->isEmpty()) menu->addAction("The trace has no other display")->setEnabled(false);
}

void MainWindow::ShowText(const QString& title, const QString& html) {
  auto* box = new QMessageBox(QMessageBox::NoIcon, title, html, QMessageBox::Close, this);
  box->setTextFormat(Qt::RichText);
  box->setAttribute(Qt::WA_DeleteOnClose);
  box->open();
}

void MainWindow::ShowProblems() {
  if (const View* view = timeline_->view()) ShowText("Problems in This Trace", ProblemsHtml(view->trace()));
}

}  // namespace stallscope::viewer
