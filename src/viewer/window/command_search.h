// Every command of the menus as one list: to search and run them, and to list their keys.
#pragma once

#include <QAction>
#include <QDialog>
#include <QLineEdit>
#include <QMenuBar>
#include <QPointer>
#include <QTreeWidget>

namespace stallscope::viewer {

struct MenuCommand {
  QPointer<QAction> action;
  QString name;
  QString menu;  // "View › Zoom"
  QString keys;
};

// In the order of the menus.
std::vector<MenuCommand> ListCommands(const QMenuBar& bar);

class CommandSearch : public QDialog {
 public:
  CommandSearch(QWidget& window, std::vector<MenuCommand> commands);

 protected:
  void keyPressEvent(QKeyEvent* event) override;

 private:
  void Filter();
  void RunCurrent();

  std::vector<MenuCommand> commands_;
  QLineEdit* words_ = new QLineEdit;
  QTreeWidget* list_ = new QTreeWidget;
};

}  // namespace stallscope::viewer
