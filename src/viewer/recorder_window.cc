#include "viewer/recorder_window.h"

#include <QBoxLayout>
#include <QHideEvent>
#include <QStandardPaths>
#include <QStyle>

#include "base/text.h"
#include "viewer/attach_dialog.h"

namespace stallscope::viewer {
namespace {

QString TraceFolder() {
  const QString documents = QStandardPaths::writableLocation(QStandardPaths::DocumentsLocation);
  return QDir(qEnvironmentVariable("STALLSCOPE_TRACES", documents + "/Stallscope")).absolutePath();
}

QString Text(const std::string& text) { return QString::fromStdString(Printable(text)); }
QString Text(const std::filesystem::path& path) { return QFile::decodeName(path.c_str()); }

QString Sentence(const std::string& message) {
  const QString text = Text(message);
  return text.left(1).toUpper() + text.mid(1);
}

}  // namespace

RecorderWindow::RecorderWindow(QWidget* parent, const std::function<void(const QString&, OpenAs)>& open)
    : QWidget(parent, Qt::Window), folder_(TraceFolder()), traces_(new TraceList(folder_)) {
  setWindowTitle("Recorder — Stallscope");
  traces_->on_open = open;
  traces_->on_trouble = [this](const QString& text) { Say(text, true); };
  status_->setObjectName("status");
  message_->setObjectName("message");
  for (QLabel* label : {status_, message_}) {
    label->setTextFormat(Qt::PlainText);
    label->setWordWrap(true);
    label->setTextInteractionFlags(Qt::TextSelectableByMouse);
  }
  auto* buttons = new QHBoxLayout;
  for (QPushButton* button : {start_, save_, cancel_, attach_}) {
    if (button == attach_) buttons->addStretch();
    button->setMinimumSize(button->sizeHint() + QSize(16, 6));
    buttons->addWidget(button);
  }
  options_->setFixedWidth(330);
  auto* middle = new QHBoxLayout;
  middle->setSpacing(20);
  middle->addWidget(options_);
  middle->addWidget(traces_, 1);
  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins(16, 16, 16, 12);
  layout->setSpacing(12);
  layout->addLayout(buttons);
  layout->addWidget(status_);
  layout->addLayout(middle, 1);
  layout->addWidget(message_);
  connect(start_, &QPushButton::clicked, this, [this] { Start(); });
  connect(save_, &QPushButton::clicked, this, &RecorderWindow::Save);
  connect(cancel_, &QPushButton::clicked, this, [this] { controls_->cancel = true; });
  connect(attach_, &QPushButton::clicked, this, [this] {
    (new AttachDialog(this, [this](int32_t pid, const QString& name) { Start(pid, name); }))->open();
  });
  EnableButtons(false);
  resize(900, 520);
}

RecorderWindow::~RecorderWindow() {
  hotkey_.reset();
  if (controls_) controls_->stop = true;
}

void RecorderWindow::showEvent(QShowEvent* /*event*/) {
  if (hotkey_) return;
  const Status grabbed = hotkey_.emplace().GrabHotkey(
      [this] { QMetaObject::invokeMethod(this, [this] { controls_ ? Save() : Start(); }); });
  hotkey_->Listen();
  if (!qEnvironmentVariableIsEmpty("WAYLAND_DISPLAY"))
    return Say("To save a circular buffer by key, bind one to “stallscope save” in your desktop's settings.");
  Say(grabbed ? QString("%1 starts tracing, and then saves, from any program.").arg(record::kHotkey)
              : QString("%1 will not work: %2.").arg(record::kHotkey, Text(grabbed.error().message)),
      !grabbed);
}

// Minimised, it keeps the key.
void RecorderWindow::hideEvent(QHideEvent* event) {
  if (!event->spontaneous() && !controls_) hotkey_.reset();
}

void RecorderWindow::Say(const QString& text, bool is_trouble) {
  message_->setText(text);
  message_->setProperty("alert", is_trouble);
  style()->polish(message_);
}

void RecorderWindow::EnableButtons(bool is_recording) {
  for (QWidget* widget : std::initializer_list<QWidget*>{start_, attach_, options_})
    widget->setEnabled(!is_recording);
  for (QWidget* widget : {save_, cancel_}) widget->setEnabled(is_recording);
  status_->setText(is_recording ? "Starting…" : "Not recording");
}

void RecorderWindow::Start(std::optional<int32_t> pid, const QString& process) {
  if (controls_) return;
  if (!QDir().mkpath(folder_)) return Say("The folder " + folder_ + " cannot be made.", true);
  record::Options options = options_->Read();
  options.output = record::DefaultOutput(QFile::encodeName(folder_).toStdString());
  options.hotkey = false;
  options.elevation = record::Elevation::kPkexec;
  options.programs = programs;
  options.pid = pid;
  if (pid) options.command.clear();
  const QString subject =
      pid ? QString("Attached to %1 (%2)").arg(process, QString::number(*pid)) : "Recording";
  controls_ = std::make_shared<record::Controls>();
  result_.clear();
  EnableButtons(true);
  Say({});
  traces_->SetRecording(Text(options.output));
  recording_.Start([=, this, controls = controls_](const BackgroundJob::Handle& job) {
    Duration next_shown = 0;
    const auto show = [&](const record::Progress& progress) {
      if (progress.elapsed < next_shown) return;
      next_shown = progress.elapsed + kSecond / 2;
      job.Post([=, this] {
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

void RecorderWindow::Save() { controls_->save = true; }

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
  traces_->Select(result_);
  if (options_->opens_result()) traces_->on_open(result_, OpenAs::kAnalysis);
}

}  // namespace stallscope::viewer
