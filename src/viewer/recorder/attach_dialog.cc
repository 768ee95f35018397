#include "viewer/recorder/attach_dialog.h"

#include <QDialogButtonBox>
#include <QHeaderView>
#include <QKeyEvent>
#include <QPushButton>
#include <QVBoxLayout>

#include "base/text.h"
#include "record/recorder.h"

namespace stallscope::viewer {
namespace {

enum Column : uint8_t { kName, kPid, kUser, kCommand, kColumns };

QString Shown(const std::string& text) { return QString::fromStdString(Printable(text)); }

}  // namespace

AttachDialog::AttachDialog(QWidget* parent, const std::function<void(int32_t, const QString&)>& attach)
    : QDialog(parent) {
  setWindowTitle("Attach to Process");
  setAttribute(Qt::WA_DeleteOnClose);
  filter_->setPlaceholderText("Filter by name, number, user or command");
  filter_->setClearButtonEnabled(true);
  list_->setHeaderLabels({"Process", "PID", "User", "Command"});
  list_->setRootIsDecorated(false);
  list_->setAllColumnsShowFocus(true);
  list_->setSortingEnabled(true);
  list_->sortByColumn(kPid, Qt::DescendingOrder);  // The newest is the likeliest.
  list_->setColumnWidth(kName, 160);
  list_->setColumnWidth(kPid, 80);
  auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
  QPushButton* accept = buttons->addButton("&Attach", QDialogButtonBox::AcceptRole);
  QPushButton* refresh = buttons->addButton("&Refresh", QDialogButtonBox::ResetRole);
  for (QPushButton* other : {refresh, buttons->button(QDialogButtonBox::Cancel)})
    other->setAutoDefault(false);
  accept->setEnabled(false);
  auto* layout = new QVBoxLayout(this);
  layout->addWidget(filter_);
  layout->addWidget(list_);
  layout->addWidget(buttons);
  accept->setDefault(true);
  connect(refresh, &QPushButton::clicked, this, &AttachDialog::Refresh);
  connect(buttons, &QDialogButtonBox::accepted, this, &QDialog::accept);
  connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
  connect(list_, &QTreeWidget::itemDoubleClicked, this, &QDialog::accept);
  connect(list_, &QTreeWidget::currentItemChanged, accept,
          [accept](const QTreeWidgetItem* item) { accept->setEnabled(item != nullptr); });
  connect(filter_, &QLineEdit::textChanged, this, &AttachDialog::Filter);
  connect(this, &QDialog::accepted, this, [=, this] {
    if (const QTreeWidgetItem* item = list_->currentItem())
      attach(item->data(kPid, Qt::DisplayRole).toInt(), item->text(kName));
  });
  Refresh();
  resize(760, 480);
}

// The arrows reach the list from the filter, which has no use for them.
void AttachDialog::keyPressEvent(QKeyEvent* event) {
  if (event->key() != Qt::Key_Down && event->key() != Qt::Key_Up) return QDialog::keyPressEvent(event);
  if (list_->currentItem() == nullptr) return list_->setCurrentItem(list_->itemAt(0, 0));
  QTreeWidgetItem* next = event->key() == Qt::Key_Down ? list_->itemBelow(list_->currentItem())
                                                       : list_->itemAbove(list_->currentItem());
  if (next != nullptr) list_->setCurrentItem(next);
}

void AttachDialog::Refresh() {
  list_->clear();
  for (const record::RunningProcess& process : record::ListProcesses()) {
    auto* item =
        new QTreeWidgetItem({Shown(process.name), {}, Shown(process.user), Shown(process.command_line)});
    item->setData(kPid, Qt::DisplayRole, process.pid);
    list_->addTopLevelItem(item);
  }
  Filter();
}

// A match in the name is chosen over one in the command, which the shell that started the program also has.
void AttachDialog::Filter() {
  QTreeWidgetItem* best = nullptr;
  int best_column = kColumns;
  for (int row = 0; row < list_->topLevelItemCount(); ++row) {
    QTreeWidgetItem* item = list_->topLevelItem(row);
    int column = kName;
    while (column < kColumns && !item->text(column).contains(filter_->text(), Qt::CaseInsensitive)) ++column;
    item->setHidden(column == kColumns);
    if (column < best_column) std::tie(best, best_column) = std::pair(item, column);
  }
  if (!filter_->text().isEmpty()) list_->setCurrentItem(best);
}

}  // namespace stallscope::viewer
