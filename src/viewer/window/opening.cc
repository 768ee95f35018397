// The ways to say which trace the main window is to open: a dialog, a drop, and the recent ones.
#include <QDir>
#include <QDropEvent>
#include <QFileDialog>
#include <QMenu>
#include <QMimeData>

#include "viewer/stored/recent_files.h"
#include "viewer/window/main_window.h"

namespace stallscope::viewer {
namespace {

QStringList FilesOf(const QDropEvent& event) {
  QStringList paths;
  for (const QUrl& url : event.mimeData()->urls()) {
    if (url.isLocalFile()) paths += url.toLocalFile();
  }
  return paths;
}

}  // namespace

void MainWindow::OpenFiles(const QStringList& files, const timeline::ViewRequest& request) {
  std::vector<std::string> paths;
  for (const QString& file : files) paths.push_back(QFile::encodeName(file).toStdString());
  if (!paths.empty()) Open(paths, request);
}

void MainWindow::ChooseFiles() {
  const QList<QStringList> recent = RecentCaptures();
  OpenFiles(QFileDialog::getOpenFileNames(this, "Open Trace",
                                          recent.isEmpty() ? "" : QFileInfo(recent.front().front()).path(),
                                          "Traces (*.etl *.dat *.data *.txt *.html *.ctrace *.json *.sqlite "
                                          "*.pftrace *.perfetto-trace *.gz *.zst *.zip);;All files (*)"));
}

void MainWindow::FillRecentMenu(QMenu* menu) {
  menu->clear();
  for (const QStringList& files : RecentCaptures()) {
    QString text = NameOfCapture(files) + "  —  " + QDir::toNativeSeparators(QFileInfo(files.front()).path());
    text.replace('&', "&&").replace('\t', ' ');  // Both mean something in a menu.
    menu->addAction(text, this, [=, this] { OpenFiles(files); });
  }
  if (menu->isEmpty()) return menu->addAction("No trace has been opened yet")->setEnabled(false);
  menu->addSeparator();
  menu->addAction("&Clear the List", this, ForgetRecentCaptures);
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
  if (FilesOf(*event).isEmpty()) return;
  event->setDropAction(Qt::CopyAction);  // After a move, the file manager would delete the trace.
  event->accept();
}

void MainWindow::dropEvent(QDropEvent* event) {
  event->setDropAction(Qt::CopyAction);
  event->accept();
  OpenFiles(FilesOf(*event));
}

}  // namespace stallscope::viewer
