// UIforETW's list of the traces in one folder, each with notes in a text file beside it.
#pragma once

#include <QDir>
#include <QFileSystemWatcher>
#include <QLabel>

#include <QTreeWidget>
#include <functional>

#include "viewer/stored/notes.h"

namespace stallscope::viewer {

enum class OpenAs : uint8_t { kAnswer, kAnalysis, kGpuQueues };

// Runs `move`, which renames or deletes the trace at `path` and gives where it is then; empty if it is gone.
using MoveTrace = std::function<void(const QString& path, const std::function<QString()>& move)>;

class TraceList : public QWidget {
 public:
  explicit TraceList(const QString& folder);
  ~TraceList() override;

  // A journal that is still being written is left out.
  void SetRecording(const QString& path);
  // Unless a name or a note is being typed.
  void Select(const QString& path);

  std::function<void(const QString& path, OpenAs)> on_open;
  std::function<void(const QString& message)> on_trouble;
  MoveTrace move_trace = [](const QString& /*path*/, const auto& move) { move(); };

 private:
  void LayOut();
  void AddActions();
  void Refresh();
  QString Selected() const;
  void OnSelected();

  void Rename(QTreeWidgetItem* item);
  void Delete();

  QDir folder_;
  QString recording_;
  QFileSystemWatcher watcher_;
  QTreeWidget* list_ = new QTreeWidget;
  QLabel* empty_ = new QLabel("No traces yet. Start Tracing makes one.");
  NotesEdit* notes_ = new NotesEdit;
};

}  // namespace stallscope::viewer
