#include "viewer/recorder/recorder_window.h"

#include <QBoxLayout>
#include <QHideEvent>
#include <QStandardPaths>
#include <QStyle>

#include "base/text.h"
#include "viewer/recorder/attach_dialog.h"

namespace stallscope::viewer {
namespace {

QString TraceFolder() {
  const QString documents = QStandardPaths::writableLocation(QStandardPaths::DocumentsLocation);
  return QDir(qEnvironmentVariable("STALLSCOPE_TRACES", documents + "/Stallscope")).absolutePath();
}

QString Text(const std::string& text) { return QString::fromStdString(Printable(text)); }
QString Text(const std::filesystem::path& path) { return QFile::decodeName(path.generic_string().c_str()); }

QString Sentence(const std::string& message) {
  const QString text = Text(message);
  return text.left(1).toUpper() + text.mid(1);
}

void Show(QLabel* label, const QString& text, bool is_alert) {
  label->setText(text);
  label->setProperty("alert", is_alert);
  label->style()->polish(label);
}

// What went wrong in a recording that was saved all the same.
QString Caveats(const record::Options& options, const record::Outcome& outcome) {
  QString text;
  if (outcome.totals.lost > 0) text += " Events were lost: " + Text(FormatCount(outcome.totals.lost)) + ".";
  if (const int status = outcome.command_status.value_or(0);
      status != 0 && status != record::kEndedByRecorder)
    text += " “" + Text(options.command.front()) + "” ended with status " + QString::number(status) + ".";
  return text;
}

}  // namespace

RecorderWindow::RecorderWindow(QWidget* parent, const std::function<void(const QString&, OpenAs)>& open)
    : QWidget(parent, Qt::Window), folder_(TraceFolder()), traces_(new TraceList(folder_)) {
  traces_->on_open = open;
  traces_->on_trouble = [this](const QString& text) { Say(text, true); };
  LayOut();
  connect(&hotkey_timer_, &QTimer::timeout, this, &RecorderWindow::PollHotkey);
  connect(start_, &QPushButton::clicked, this, [this] { Start(); });
  connect(save_, &QPushButton::clicked, this, &RecorderWindow::Save);
  connect(cancel_, &QPushButton::clicked, this, [this] {
    controls_->cancel = true;
    ShowEnding("Cancelling…");
  });
  connect(attach_, &QPushButton::clicked, this, [this] {
    (new AttachDialog(this, [this](int32_t pid, const QString& name) { Start(pid, name); }))->open();
  });
  EnableButtons(false);
  resize(940, 560);
}

void RecorderWindow::LayOut() {
  for (const auto& [label, name] :
       {std::pair(light_, "light"), {status_, "status"}, {message_, "message"}, {hint_, "hint"}}) {
    label->setObjectName(name);
    label->setTextFormat(Qt::PlainText);
    label->setWordWrap(label != light_);
  }
  message_->setTextInteractionFlags(Qt::TextSelectableByMouse);  // It may give a command to run.
  auto* buttons = new QHBoxLayout;
  buttons->setSpacing(8);
  for (QPushButton* button : {start_, attach_, save_, cancel_}) {
    if (button == save_) buttons->addSpacing(16);
    button->setMinimumSize(button->sizeHint() + QSize(16, 6));
    buttons->addWidget(button);
  }
  buttons->addStretch();
  auto* state = new QGridLayout;
  state->setHorizontalSpacing(8);
  state->setVerticalSpacing(2);
  state->setColumnStretch(1, 1);
  state->addWidget(light_, 0, 0);
  state->addWidget(status_, 0, 1);
  state->addWidget(message_, 1, 1);
  auto* left = new QVBoxLayout;
  for (QWidget* widget : std::initializer_list<QWidget*>{options_, hint_})
    widget->setFixedWidth(fontMetrics().height() * 21);
  left->addWidget(options_);
  left->addStretch();
  left->addWidget(hint_);
  auto* middle = new QHBoxLayout;
  middle->setSpacing(24);
  middle->addLayout(left);
  middle->addWidget(traces_, 1);
  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins(16, 16, 16, 16);
  layout->setSpacing(12);
  layout->addLayout(buttons);
  layout->addLayout(state);
  layout->addLayout(middle, 1);
}

RecorderWindow::~RecorderWindow() {
  hotkey_.reset();
  if (controls_) controls_->stop = true;
}

void RecorderWindow::showEvent(QShowEvent* /*event*/) {
  if (hotkey_) return;
  hotkey_.emplace();
  hint_->clear();
  hotkey_timer_.start(50);
}

void RecorderWindow::PollHotkey() {
  if (!hotkey_) return hotkey_timer_.stop();
  if (hotkey_->TakePress()) controls_ ? Save() : Start();
  if (!hotkey_ || !hint_->text().isEmpty()) return;
  const std::optional<Status> answer = hotkey_->Grabbed();
  if (!answer) return;
  const Status& grabbed = *answer;
  if (!qEnvironmentVariableIsEmpty("WAYLAND_DISPLAY"))
    return Show(hint_,
                "To save a circular buffer by key, bind one to “stallscope save” in your desktop's settings.",
                false);
  Show(hint_,
       grabbed ? QString("%1 starts or saves, from anywhere.").arg(record::kHotkey)
               : QString("%1 will not work: %2.").arg(record::kHotkey, Text(grabbed.error().message)),
       !grabbed);
}

// Minimised, it keeps the key.
void RecorderWindow::hideEvent(QHideEvent* event) {
  if (!event->spontaneous() && !controls_) hotkey_.reset();
}

// Nothing may go on recording, least of all keys, with no window to show it.
void RecorderWindow::closeEvent(QCloseEvent* /*event*/) {
  if (!controls_ || !cancel_->isEnabled()) return;
  controls_->stop = true;
  ShowEnding("Saving…");
}

void RecorderWindow::Say(const QString& text, bool is_trouble) { Show(message_, text, is_trouble); }

void RecorderWindow::EnableButtons(bool is_recording) {
  for (QWidget* widget : {save_, cancel_}) widget->setEnabled(is_recording);
  for (QWidget* widget : std::initializer_list<QWidget*>{start_, attach_, options_})
    widget->setEnabled(!is_recording);
  setWindowTitle(is_recording ? "Recording — Stallscope" : "Recorder — Stallscope");
  Show(light_, light_->text(), is_recording);
  status_->setText(is_recording ? "Starting…" : "Not recording");
}

void RecorderWindow::Start(std::optional<int32_t> pid, const QString& process) {
  if (controls_) return;
  if (!QDir().mkpath(folder_)) return Say("The folder " + folder_ + " cannot be made.", true);
  record::Options options = options_->Read();
  options.output = record::DefaultOutput(QFile::encodeName(folder_).toStdString());
  options.hotkey = false;
  options.elevation = record::Elevation::kPkexec;
  options.ends_command = false;  // Saving a trace must not cost the user their game.
  options.programs = programs;
  options.pid = pid;
  if (pid) options.command.clear();
  if (!pid && options.command.empty()) options.probes.clear();
  const QString subject =
      pid ? QString("Attached to %1 (%2)").arg(process, QString::number(*pid)) : "Recording";
  controls_ = std::make_shared<record::Controls>();
  running_ = options;
  result_.clear();
  EnableButtons(true);
  save_->setFocus();  // Or it would land on Cancel, and a second press of Space would discard the recording.
  Say({});
  traces_->SetRecording(Text(options.output));
  recording_.Start([=, this, controls = controls_](const BackgroundJob::Handle& job) {
    Duration next_shown = 0;
    const auto show = [&](const record::Progress& progress) {
      if (progress.elapsed < next_shown) return;
      next_shown = progress.elapsed + kSecond / 2;
      job.Post([=, this] {
        if (cancel_->isEnabled())
          status_->setText(subject + ": " + Text(record::DescribeProgress(progress, options)));
      });
    };
    const auto saved = [&](const record::Saved& file) {
      job.Post([=, this] {
        if (file.reason.empty()) result_ = Text(file.path);
        traces_->Select(Text(file.path));
        Say("Saved " + Text(file.path.filename()) +
            (file.reason.empty() ? "." : " (" + Text(file.reason) + ")."));
      });
    };
    const auto warn = [&](const std::string& text) {
      job.Post([=, this] { Say(Sentence(text) + ".", true); });
    };
    job.Post([this, outcome = record::Record(options, *controls,
                                             {.on_progress = show, .on_saved = saved, .on_warning = warn})] {
      OnEnded(outcome);
    });
  });
}

void RecorderWindow::Save() {
  if (!save_->isEnabled()) return;
  controls_->save = true;
  running_.ring_bytes ? Say("Saving…") : ShowEnding("Saving…");
}

void RecorderWindow::ShowEnding(const QString& status) {
  for (QWidget* widget : {save_, cancel_}) widget->setEnabled(false);
  status_->setText(status);
}

void RecorderWindow::OnEnded(const Result<record::Outcome>& outcome) {
  const bool was_cancelled = std::exchange(controls_, nullptr)->cancel;
  EnableButtons(false);
  traces_->SetRecording({});
  if (!outcome) {
    show();
    return Say(Sentence(outcome.error().message), true);
  }
  if (isHidden()) hotkey_.reset();
  if (result_.isEmpty()) return Say(was_cancelled ? "Cancelled." : "");
  if (const QString caveats = Caveats(running_, *outcome); !caveats.isEmpty())
    Say(message_->text() + caveats, true);
  traces_->Select(result_);
  if (options_->opens_result()) traces_->on_open(result_, OpenAs::kAnswer);
}

}  // namespace stallscope::viewer
