// A trace's notes, as UIforETW keeps them: a text file beside it, saved as the user types.
#pragma once

#include <QPlainTextEdit>
#include <QTimer>
#include <functional>

namespace stallscope::viewer {

// game.txt for game.dat; or game.dat.notes.txt if that is the trace itself, or too long to be anyone's notes.
QString NotesPath(const QString& trace);

class NotesEdit : public QPlainTextEdit {
 public:
  NotesEdit();
  ~NotesEdit() override;

  // Saves those of the last trace first. Empty: there is none.
  void SetTrace(const QString& trace);
  void Flush();

  std::function<void(const QString& message)> on_trouble = [](const QString&) {};

 protected:
  // The same notes can be open in two windows, so each saves on losing the focus and reads on gaining it.
  void focusInEvent(QFocusEvent* event) override;
  void focusOutEvent(QFocusEvent* event) override;

 private:
  void Load();
  void Save();

  QString path_;
  QTimer unsaved_;  // Runs while there are changes, since a save waits for the disk.
};

}  // namespace stallscope::viewer
