#include "viewer/window/command_search.h"

#include <QApplication>
#include <QHeaderView>
#include <QKeyEvent>
#include <QRegularExpression>
#include <QVBoxLayout>

namespace stallscope::viewer {
namespace {

QString WithoutMnemonic(QString text) { return text.replace(QRegularExpression("&(.)"), "\\1"); }

void AddCommands(const QList<QAction*>& actions, const QStringList& menus, std::vector<MenuCommand>& all) {
  for (QAction* action : actions) {
    if (action->isSeparator() || !action->isVisible()) continue;
    if (QMenu* menu = action->menu()) {
      Q_EMIT menu->aboutToShow();  // Some are filled only then.
      AddCommands(menu->actions(), menus + QStringList{WithoutMnemonic(action->text())}, all);
      continue;
    }
    QStringList keys;
    for (const QKeySequence& each : action->shortcuts()) keys += each.toString(QKeySequence::NativeText);
    all.push_back({action, WithoutMnemonic(action->text()), menus.join(" › "), keys.join(", ")});
  }
}

}  // namespace

std::vector<MenuCommand> ListCommands(const QMenuBar& bar) {
  std::vector<MenuCommand> all;
  AddCommands(bar.actions(), {}, all);
  return all;
}

CommandSearch::CommandSearch(QWidget& window, std::vector<MenuCommand> commands)
    : QDialog(&window), commands_(std::move(commands)) {
  setObjectName("command search");
  setWindowTitle("Search Commands");
  setAttribute(Qt::WA_DeleteOnClose);
  words_->setPlaceholderText("Type part of a command's name");
  list_->setColumnCount(3);
  list_->setHeaderHidden(true);
  list_->setRootIsDecorated(false);
  list_->setFocusPolicy(Qt::NoFocus);
  list_->header()->setStretchLastSection(false);
  list_->header()->setSectionResizeMode(QHeaderView::ResizeToContents);
  list_->header()->setSectionResizeMode(0, QHeaderView::Stretch);
  auto* layout = new QVBoxLayout(this);
  layout->addWidget(words_);
  layout->addWidget(list_);
  connect(words_, &QLineEdit::textChanged, this, &CommandSearch::Filter);
  connect(list_, &QTreeWidget::itemClicked, this, &CommandSearch::RunCurrent);
  resize(720, 420);
  Filter();
}

// Every word must be in a command's name, menu or keys. Those with all in their name come first.
void CommandSearch::Filter() {
  const QStringList words = words_->text().split(' ', Qt::SkipEmptyParts);
  const auto has_all = [&](const QString& text) {
    return std::ranges::all_of(words,
                               [&](const QString& word) { return text.contains(word, Qt::CaseInsensitive); });
  };
  list_->clear();
  int by_name = 0;
  for (size_t number = 0; number < commands_.size(); ++number) {
    const MenuCommand& command = commands_[number];
    if (!command.action || !command.action->isEnabled() ||
        !has_all(command.name + ' ' + command.menu + ' ' + command.keys))
      continue;
    auto* item = new QTreeWidgetItem(
        {command.name + (command.action->isChecked() ? "  ✓" : ""), command.menu, command.keys});
    item->setData(0, Qt::UserRole, qulonglong{number});
    item->setTextAlignment(2, Qt::AlignRight | Qt::AlignVCenter);
    for (const int column : {1, 2}) item->setForeground(column, palette().placeholderText());
    list_->insertTopLevelItem(has_all(command.name) ? by_name++ : list_->topLevelItemCount(), item);
  }
  if (list_->topLevelItemCount() > 0) return list_->setCurrentItem(list_->topLevelItem(0));
  (new QTreeWidgetItem(list_, {"No command has those words"}))->setDisabled(true);
}

void CommandSearch::RunCurrent() {
  if (list_->currentItem() == nullptr || list_->currentItem()->isDisabled()) return;
  const QPointer<QAction> action =
      commands_[list_->currentItem()->data(0, Qt::UserRole).toULongLong()].action;
  accept();
  if (action) action->trigger();
}

void CommandSearch::keyPressEvent(QKeyEvent* event) {
  switch (event->key()) {
    case Qt::Key_Return:
    case Qt::Key_Enter:
      return RunCurrent();
    case Qt::Key_Up:
    case Qt::Key_Down:
    case Qt::Key_PageUp:
    case Qt::Key_PageDown:
      static_cast<QObject*>(list_)->event(event);  // Sent, it would come back here if the list ignored it.
      return event->accept();
    default:
      QDialog::keyPressEvent(event);
  }
}

}  // namespace stallscope::viewer
