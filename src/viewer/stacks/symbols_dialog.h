// The symbol path, and for each module what was found or why not.
#pragma once

#include <QDialog>
#include <QLabel>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QTreeWidget>

#include "viewer/stacks/symbol_search.h"

namespace stallscope::viewer {

class SymbolsDialog : public QDialog {
 public:
  SymbolsDialog(SymbolSearch& search, QWidget* parent);

  void Refresh();

 private:
  void AddFolder();
  void ShowServers();
  void ShowModule();

  SymbolSearch& search_;
  QLineEdit* path_ = new QLineEdit(SymbolSearch::path());
  QPushButton* resolve_ = new QPushButton("&Resolve Symbols");
  QPushButton* download_ = new QPushButton("&Download Missing Symbols");
  QLabel* servers_ = new QLabel;
  QLabel* status_ = new QLabel;
  QTreeWidget* modules_ = new QTreeWidget;
  QPlainTextEdit* details_ = new QPlainTextEdit;
};

}  // namespace stallscope::viewer
