// Find: steps through the processes and threads whose labels hold some text.
#include <QApplication>
#include <QBoxLayout>
#include <QCheckBox>
#include <QDialog>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <QRadioButton>

#include "timeline/search.h"
#include "viewer/objects/windows.h"

namespace stallscope::viewer {
namespace {

class FindDialog : public QDialog {
 public:
  explicit FindDialog(Workspace& workspace) : QDialog(&workspace.window()), workspace_(workspace) {
    setWindowTitle("Find");
    setObjectName("Find");
    text_->setObjectName("find: text");
    text_->setPlaceholderText("Part of a name or a number");
    message_->setObjectName("find: message");
    auto* cancel = new QPushButton("Cancel");
    auto* done = new QPushButton("Done");
    auto* next = new QPushButton("Find Next");
    auto* layout = new QVBoxLayout(this);
    layout->addWidget(text_);
    AddRow(*layout, {processes_, threads_, nullptr, up_, down_});
    layout->addWidget(message_);
    AddRow(*layout, {nullptr, cancel, done, next});
    for (QPushButton* button : {cancel, done}) button->setAutoDefault(false);
    next->setDefault(true);
    connect(cancel, &QPushButton::clicked, this, &QDialog::reject);
    connect(next, &QPushButton::clicked, this, [this] { FindNext(); });
    connect(done, &QPushButton::clicked, this, [this] {
      kept_ = Typed();
      accept();
    });
    workspace.Listen(this, Workspace::kTrace, [this](unsigned) { reject(); });
  }

  void Present() {
    if (!isVisible()) {
      text_->setText(QString::fromStdString(kept_.text));
      processes_->setChecked(kept_.in_processes);
      threads_->setChecked(kept_.in_threads);
      (kept_.upward ? up_ : down_)->setChecked(true);
      message_->clear();
    }
    show();
    activateWindow();
    text_->setFocus();
    text_->selectAll();
  }

 private:
  // A null stands for the room that is left.
  static void AddRow(QVBoxLayout& layout, std::initializer_list<QAbstractButton*> buttons) {
    auto* row = new QHBoxLayout;
    layout.addLayout(row);
    for (QAbstractButton* button : buttons) {
      if (button == nullptr) {
        row->addStretch();
      } else {
        button->setObjectName("find: " + button->text());
        row->addWidget(button);
      }
    }
  }

  timeline::LabelSearch Typed() const {
    return {text_->text().toStdString(), processes_->isChecked(), threads_->isChecked(), up_->isChecked()};
  }

  void FindNext() {
    workspace_.ShowTimeline();
    workspace_.Change([this](timeline::View& view) {
      const int level = view.level();
      if (!timeline::FindLabel(Typed(), view)) {
        QApplication::beep();
        return message_->setText("No label holds that.");
      }
      message_->setText(
          view.level() == level ? "" : QString("Raised the level to %1 to show it.").arg(view.level()));
    });
  }

  Workspace& workspace_;
  QLineEdit* text_ = new QLineEdit;
  QCheckBox* processes_ = new QCheckBox("Processes");
  QCheckBox* threads_ = new QCheckBox("Threads");
  QRadioButton* up_ = new QRadioButton("Up");
  QRadioButton* down_ = new QRadioButton("Down");
  QLabel* message_ = new QLabel;
  timeline::LabelSearch kept_;  // By Done, and not by Cancel.
};

}  // namespace

void AddFind(Workspace& workspace) {
  auto* dialog = new FindDialog(workspace);
  workspace.AddCommand("View", "F&ind…", {{"Ctrl+F"}}, [dialog] { dialog->Present(); });
}

}  // namespace stallscope::viewer
