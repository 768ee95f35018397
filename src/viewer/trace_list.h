// UIforETW's list of the traces in one folder, each with notes in a text file beside it.
#pragma once

#include <QDir>
#include <QFileSystemWatcher>
#include <QPlainTextEdit>
#include <QTreeWidget>
#include <functional>

namespace stallscope::viewer {

enum class OpenAs : uint8_t { kAnalysis, kGpuQueues };

class TraceList : public QWidget {
 public:
  explicit TraceList(const QString& folder);

  // A journal that is still being written is left out.
  void SetRecording(const QString& path);
  void Select(const QString& path);

  std::function<void(const QString& path, OpenAs)> on_open;
  std::function<void(const QString& message)> on_trouble;

 private:
  void AddActions();
  void Refresh();
  QString Selected() const;
  void LoadNotes();
  void SaveNotes();
  void Rename(QTreeWidgetItem* item);
  void Delete();

  QDir folder_;
  QString recording_;
  QFileSystemWatcher watcher_;
  QTreeWidget* list_ = new QTreeWidget;
  QPlainTextEdit* notes_ = new QPlainTextEdit;
  QString notes_of_;
};

}  // namespace stallscope::viewer
