// A call tree as a table whose rows open.
#pragma once

#include <QTreeView>
#include <functional>
#include <set>

#include "viewer/stacks/stack_pane.h"
#include "viewer/workspace/workspace.h"

namespace stallscope::viewer {

class TreePane : public QTreeView {
 public:
  enum Column : uint8_t { kFunction, kTime, kShare, kSelf, kCount, kSource, kColumns };

  TreePane(Workspace& workspace, const char* name, CallersWanted show_callers);

  // What was open and current stays so, as far as the new tree has it.
  void Show(ShownStacks shown);
  // The row with the most time that the search found, or each time the next.
  void GoToMatch(bool next);
  // Among the outermost rows. False if none has this label.
  bool GoTo(const std::string& label);

  std::function<void(const stacks::CallTree& tree, uint32_t row)> on_current;

 protected:
  void currentChanged(const QModelIndex& current, const QModelIndex& previous) override;
  void contextMenuEvent(QContextMenuEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;
  bool viewportEvent(QEvent* event) override;

 private:
  class Model;

  void GoToRow(uint32_t row);
  void OpenLongestPath();
  void CopyRows() const;

  Workspace& workspace_;
  CallersWanted show_callers_;
  Model* model_;
  std::set<uint32_t> open_;
  size_t match_ = 0;
};

}  // namespace stallscope::viewer
