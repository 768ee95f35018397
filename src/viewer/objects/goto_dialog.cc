// Goto: sets the view by a start and a duration or an end, and keeps one view to come back to.
#include <QDialog>
#include <QGridLayout>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <QRadioButton>

#include "base/text.h"
#include "viewer/objects/windows.h"

namespace stallscope::viewer {
namespace {

constexpr const char* kHowToWrite = "Write 1.5 s or 20 ms. A bare number counts 100 ns.";

// A bare number is in GPUView's unit.
std::optional<Duration> Read(const QLineEdit& edit) {
  constexpr Duration kTick = 100;
  const std::string text = edit.text().trimmed().toStdString();
  const std::optional<Duration> ticks = ParseNumber<Duration>(text);
  if (!ticks) return ParseDuration(text);
  return *ticks < 0 || *ticks > kMaxTime / kTick ? std::nullopt : std::optional(*ticks * kTick);
}

class GotoDialog : public QDialog {
 public:
  explicit GotoDialog(Workspace& workspace) : QDialog(&workspace.window()), workspace_(workspace) {
    setWindowTitle("Goto");
    setObjectName("Goto");
    start_->setObjectName("goto: start");
    duration_->setObjectName("goto: duration");
    end_->setObjectName("goto: end");
    message_->setObjectName("goto: message");
    auto* grid = new QGridLayout(this);
    grid->addWidget(new QLabel("Start"), 0, 0);
    grid->addWidget(start_, 0, 1, 1, 2);
    grid->addWidget(by_duration_, 1, 0);
    grid->addWidget(duration_, 1, 1, 1, 2);
    grid->addWidget(Button("64 ms",
                           [this] {
                             duration_->setText("64 ms");
                             by_duration_->setChecked(true);
                           }),
                    1, 3);
    grid->addWidget(by_end_, 2, 0);
    grid->addWidget(end_, 2, 1, 1, 2);
    grid->addWidget(message_, 3, 0, 1, 4);
    grid->addWidget(Button("Save", [this] { Save(); }), 4, 0);
    grid->addWidget(restore_ = Button("Restore", [this] { Go(saved_); }), 4, 1);
    grid->addWidget(Button("Cancel", [this] { reject(); }), 4, 2);
    QPushButton* go = Button("Go", [this] { Go(Typed()); });
    grid->addWidget(go, 4, 3);
    go->setDefault(true);
    by_duration_->setChecked(true);
    connect(duration_, &QLineEdit::textEdited, by_duration_, &QRadioButton::click);
    connect(end_, &QLineEdit::textEdited, by_end_, &QRadioButton::click);
    workspace.Listen(this, Workspace::kTrace, [this](unsigned) {
      saved_.reset();
      reject();
    });
  }

  void Present() {
    const TimeRange range = workspace_.view()->range();
    const auto write = [](QLineEdit* edit, Duration time) {
      edit->setText(QString::fromStdString(FormatSeconds(time) + " s"));
    };
    write(start_, range.start - Origin());
    write(duration_, range.length());
    write(end_, range.end - Origin());
    message_->setText(kHowToWrite);
    restore_->setEnabled(saved_.has_value());
    show();
    activateWindow();
    start_->setFocus();
    start_->selectAll();
  }

 private:
  QPushButton* Button(const char* text, const std::function<void()>& act) {
    auto* button = new QPushButton(text);
    button->setObjectName(QString("goto: ") + text);
    button->setAutoDefault(false);
    connect(button, &QPushButton::clicked, this, act);
    return button;
  }

  Time Origin() const { return workspace_.trace()->info.origin(); }

  // Says what is wrong, if anything.
  std::optional<TimeRange> Typed() {
    const std::optional<Duration> start = Read(*start_);
    const std::optional<Duration> other = Read(by_end_->isChecked() ? *end_ : *duration_);
    const Duration whole = workspace_.trace()->info.range.length();
    if (!start || !other) {
      message_->setText("That is no time. Write 1.5 s or 20 ms.");
    } else if (*start > whole) {
      message_->setText(QString::fromStdString("The trace lasts only " + FormatDuration(whole) + "."));
    } else if (const Duration length = by_end_->isChecked() ? *other - *start : *other; length <= 0) {
      message_->setText("The end must come after the start.");
    } else {
      return TimeRange{Origin() + *start, Origin() + *start + std::min(length, whole - *start)};
    }
    return std::nullopt;
  }

  void Save() {
    const std::optional<TimeRange> typed = Typed();
    if (!typed) return;
    saved_ = typed;
    restore_->setEnabled(true);
    message_->setText("Saved. Restore comes back to these times.");
  }

  void Go(std::optional<TimeRange> range) {
    if (!range) return;
    workspace_.Change([&](timeline::View& view) { view.Show(*range); });
    accept();
  }

  Workspace& workspace_;
  QLineEdit* start_ = new QLineEdit;
  QLineEdit* duration_ = new QLineEdit;
  QLineEdit* end_ = new QLineEdit;
  QRadioButton* by_duration_ = new QRadioButton("Duration");
  QRadioButton* by_end_ = new QRadioButton("End");
  QLabel* message_ = new QLabel;
  QPushButton* restore_ = nullptr;
  std::optional<TimeRange> saved_;
};

}  // namespace

void AddGoto(Workspace& workspace) {
  auto* dialog = new GotoDialog(workspace);
  workspace.AddCommand("View", "&Goto…", {{"Ctrl+G"}}, [dialog] { dialog->Present(); });
}

}  // namespace stallscope::viewer
