#include "viewer/stored/notes.h"

#include <QDir>
#include <QSaveFile>
#include <QTextStream>

namespace stallscope::viewer {

QString NotesPath(const QString& trace) {
  constexpr qint64 kLongestNotes = qint64{1} << 20;  // `trace-cmd report >game.txt` is longer.
  const QFileInfo file(trace);
  const QFileInfo usual(file.dir(), file.completeBaseName() + ".txt");
  const bool is_other = usual.fileName() == file.fileName() || usual.size() > kLongestNotes;
  return is_other ? trace + ".notes.txt" : usual.filePath();
}

NotesEdit::NotesEdit() {
  setObjectName("notes");
  setTabChangesFocus(true);
  unsaved_.setSingleShot(true);
  unsaved_.setInterval(500);
  connect(this, &QPlainTextEdit::textChanged, &unsaved_, qOverload<>(&QTimer::start));
  connect(&unsaved_, &QTimer::timeout, this, &NotesEdit::Save);
  SetTrace({});
}

NotesEdit::~NotesEdit() {
  on_trouble = [](const QString&) {};  // Its window is gone.
  Flush();
}

void NotesEdit::SetTrace(const QString& trace) {
  setEnabled(!trace.isEmpty());
  setPlaceholderText(isEnabled() ? "What happened, and what to look for"
                                 : "Select a trace to write notes on it");
  const QString path = trace.isEmpty() ? QString() : NotesPath(trace);
  if (path == path_) return;
  Flush();
  path_ = path;
  Load();
}

void NotesEdit::Flush() {
  if (unsaved_.isActive()) Save();
}

void NotesEdit::Load() {
  QFile file(path_);
  const QString text = !path_.isEmpty() && file.open(QFile::ReadOnly) ? QTextStream(&file).readAll() : "";
  const QSignalBlocker not_an_edit(this);
  if (text != toPlainText()) setPlainText(text);
}

void NotesEdit::Save() {
  unsaved_.stop();
  if (document()->isEmpty()) return QFile::remove(path_), void();
  QSaveFile file(path_);
  if (!file.open(QFile::WriteOnly) || !file.setPermissions(QFile::ReadOwner | QFile::WriteOwner) ||
      file.write(toPlainText().toUtf8()) < 0 || !file.commit()) {
    on_trouble("The notes cannot be saved: " + file.errorString());
  }
}

void NotesEdit::focusInEvent(QFocusEvent* event) {
  // Notes that could not be saved are not thrown away.
  if (!unsaved_.isActive() && QFileInfo(path_).isWritable()) Load();
  QPlainTextEdit::focusInEvent(event);
}

void NotesEdit::focusOutEvent(QFocusEvent* event) {
  Flush();
  QPlainTextEdit::focusOutEvent(event);
}

}  // namespace stallscope::viewer
