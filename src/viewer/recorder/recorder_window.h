// UIforETW's window: start, save and cancel, the options, and the traces made so far.
#pragma once

#include <QLabel>
#include <QPushButton>
#include <QTimer>

#include "record/hotkey.h"
#include "viewer/recorder/recorder_options.h"
#include "viewer/recorder/trace_list.h"
#include "viewer/widgets/background_job.h"

namespace stallscope::viewer {

class RecorderWindow : public QWidget {
 public:
  RecorderWindow(QWidget* parent, const std::function<void(const QString& path, OpenAs)>& open);
  // Saves a recording that is still running.
  ~RecorderWindow() override;

  std::filesystem::path programs = FolderOfThisProgram();
  TraceList& traces() { return *traces_; }

 protected:
  void showEvent(QShowEvent* event) override;
  void hideEvent(QHideEvent* event) override;
  void closeEvent(QCloseEvent* event) override;

 private:
  void LayOut();
  void PollHotkey();
  void Start(std::optional<int32_t> pid = {}, const QString& process = {});
  void Save();
  void ShowEnding(const QString& status);
  void OnEnded(const Result<record::Outcome>& outcome);
  void Say(const QString& text, bool is_trouble = false);
  void EnableButtons(bool is_recording);

  QString folder_;
  QPushButton* start_ = new QPushButton("&Start Tracing");
  QPushButton* save_ = new QPushButton("Save &Trace Buffers");
  QPushButton* cancel_ = new QPushButton("&Cancel Tracing");
  QPushButton* attach_ = new QPushButton("&Attach to Process…");
  QLabel* light_ = new QLabel("●");
  QLabel* status_ = new QLabel;
  QLabel* message_ = new QLabel;
  QLabel* hint_ = new QLabel;
  RecorderOptions* options_ = new RecorderOptions;
  TraceList* traces_;
  record::Options running_;
  QString result_;
  std::shared_ptr<record::Controls> controls_;  // Null while idle.
  std::optional<record::Hotkey> hotkey_;
  QTimer hotkey_timer_;
  BackgroundJob recording_;
};

}  // namespace stallscope::viewer
