#include "viewer/recorder/recorder_options.h"

#include <QFile>
#include <QProcess>
#include <QRegularExpression>

namespace stallscope::viewer {
namespace {

// A plain command gets no shell, so that its program is the one that is recorded and probed.
QStringList WordsOfCommand(const QString& line) {
  static const QRegularExpression quoted(R"("[^"]*")");
  static const QRegularExpression of_shell(R"(\||&&|;(\s|$)|\s(\d?[<>]|'))");
  if (!record::kUsesEtw && QString(line).replace(quoted, "x").contains(of_shell))
    return {"/bin/sh", "-c", line};
  return QProcess::splitCommand(line);
}

}  // namespace

template <typename Widget, typename Signal>
void RecorderOptions::AddRow(const QString& label, Widget* widget, const char* key, const char* property,
                             Signal changed, const QString& tip) {
  const QString setting = QString("recorder/") + key;
  widget->setObjectName(key);
  widget->setToolTip(tip);
  widget->setProperty(property, settings_.value(setting, widget->property(property)));
  widget->setMinimumHeight(label.isEmpty() ? 0 : mode_->sizeHint().height());
  form_->addRow(label, widget);
  connect(widget, changed, this, [=, this] {
    settings_.setValue(setting, widget->property(property));
    ShowWhatApplies();
  });
}

RecorderOptions::RecorderOptions() {
  form_->setContentsMargins({});
  form_->setVerticalSpacing(8);
  form_->setHorizontalSpacing(12);
  mode_->addItems({"Tracing to file", "Circular buffer tracing"});
  minutes_->setRange(0, 24 * 60);
  minutes_->setValue(5);
  minutes_->setSuffix(" min");
  minutes_->setSpecialValueText("Never");
  ring_->setRange(1, 16384);
  ring_->setValue(256);
  ring_->setSuffix(" MiB");
  zone_->setPlaceholderText("A name, such as Frame");
  limit_->setRange(0.1, 60'000);
  limit_->setDecimals(1);
  limit_->setValue(25);
  limit_->setSuffix(" ms");
  command_->setPlaceholderText("A command, if any");
  probes_->setPlaceholderText("Such as load_level; World::Step");
  sampling_->addItems({"1 kHz", "Fast, 8 kHz", "Off"});
  input_->addItems({"Off", "Private", "Full (logs real keys)"});
  vulkan_->setChecked(true);
  open_->setChecked(true);
  const auto chosen = &QComboBox::currentIndexChanged;
  AddRow("Mode", mode_, "mode", "currentIndex", chosen,
         "A circular buffer keeps the latest events in memory, and goes on after each save.");
  AddRow("Stop after", minutes_, "minutes", "value", &QSpinBox::valueChanged,
         "So that a forgotten recording cannot fill the disk.");
  AddRow("Buffer size", ring_, "ring", "value", &QSpinBox::valueChanged,
         record::kUsesEtw ? "This much memory is taken at the start." : "Events are held compressed.");
  AddRow("Save on zone", zone_, "zone", "text", &QLineEdit::textChanged,
         "Saves by itself when this zone or frame runs over the limit.");
  AddRow("Longer than", limit_, "limit", "value", &QDoubleSpinBox::valueChanged, {});
  AddRow(
      "Launch", command_, "command", "text", &QLineEdit::textChanged,
      QString("Start Tracing runs this, and the recording ends when it does. ") +
          (record::kUsesEtw ? "It gets no shell." : "A pipeline, or a line with &&, ; or >, is run by sh."));
  AddRow("Time functions", probes_, "probes", "text", &QLineEdit::textChanged,
         "Each call of these functions becomes a zone, in the program that you launch or attach to. Put a "
         "semicolon between two, and "
         "FILE: before one that is in a particular library.");
  AddRow({}, vulkan_, "vulkan", "checked", &QCheckBox::toggled, "Times each submission, on any driver.");
  AddRow("Sampling", sampling_, "sampling", "currentIndex", chosen, "How often each CPU's stack is taken.");
  AddRow({}, stacks_, "switch_stacks", "checked", &QCheckBox::toggled,
         "A stack at each switch and wake-up. This slows programs that switch often.");
  AddRow("Input tracing", input_, "input", "currentIndex", chosen,
         "Private makes every letter A and every digit 0. It still shows when you typed, and how much.");
  warning_->setObjectName("warning");
  form_->addRow(QString(), warning_);
  AddRow({}, open_, "open", "checked", &QCheckBox::toggled, {});
  // A key logger is asked for each time.
  input_->setCurrentIndex(std::min(input_->currentIndex(), static_cast<int>(record::Input::kPrivate)));
  ShowWhatApplies();
}

void RecorderOptions::ShowWhatApplies() {
  const bool is_ring = mode_->currentIndex() == 1;
  form_->setRowVisible(minutes_, !is_ring);
  form_->setRowVisible(probes_, !record::kUsesEtw);
  form_->setRowVisible(vulkan_, !record::kUsesEtw);
  for (QWidget* widget : std::initializer_list<QWidget*>{ring_, zone_, limit_})
    form_->setRowVisible(widget, is_ring);
  form_->setRowVisible(warning_, input_->currentIndex() == static_cast<int>(record::Input::kFull));
  limit_->setEnabled(!zone_->text().isEmpty());
  vulkan_->setEnabled(!command_->text().trimmed().isEmpty());
}

record::Options RecorderOptions::Read() const {
  constexpr uint32_t kRates[] = {1000, 8000, 0};
  record::Options options{.samples_per_second = kRates[std::max(sampling_->currentIndex(), 0)],
                          .switch_stacks = stacks_->isChecked(),
                          .input = static_cast<record::Input>(std::max(input_->currentIndex(), 0)),
                          .vulkan = vulkan_->isChecked()};
  for (const QString& word : WordsOfCommand(command_->text()))
    options.command.push_back(QFile::encodeName(word).toStdString());
  for (const QString& probe : probes_->text().split(';')) {
    if (!probe.trimmed().isEmpty())
      options.probes.push_back(QFile::encodeName(probe.trimmed()).toStdString());
  }
  if (mode_->currentIndex() == 1) {
    options.ring_bytes = static_cast<uint64_t>(ring_->value()) << 20;
    if (!zone_->text().isEmpty())
      options.save_when = {
          {zone_->text().toStdString(), static_cast<Duration>(limit_->value() * kMillisecond)}};
  } else if (minutes_->value() > 0) {
    options.duration = minutes_->value() * 60 * kSecond;
  }
  return options;
}

}  // namespace stallscope::viewer
