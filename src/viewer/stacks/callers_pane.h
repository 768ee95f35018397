// The list of functions, and beside it who called the chosen one and what it called.
#pragma once

#include <QLabel>
#include <QSplitter>

#include "viewer/stacks/tree_pane.h"

namespace stallscope::viewer {

class CallersPane : public QSplitter {
 public:
  explicit CallersPane(Workspace& workspace);

  // `list` has Shape::kFunctions.
  void Show(const ShownStacks& list);
  // Now, or when the list next has it.
  void Choose(const std::string& label);
  TreePane& functions() const { return *functions_; }

 private:
  void ShowRelatives(const stacks::CallTree& list, uint32_t row);

  Workspace& workspace_;
  TreePane* functions_;
  TreePane* callers_;
  TreePane* callees_;
  QLabel* callers_title_ = new QLabel;
  QLabel* callees_title_ = new QLabel;
  std::string chosen_;
  ShownStacks list_;
  BackgroundJob job_;
};

}  // namespace stallscope::viewer
