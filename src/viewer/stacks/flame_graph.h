// The Stacks tab's flame graph: it scrolls, has a menu, and passes on the keys that move in time.
#pragma once

#include "viewer/stacks/stack_pane.h"
#include "viewer/widgets/flame_widget.h"
#include "viewer/workspace/workspace.h"

namespace stallscope::viewer {

class FlameGraph : public FlameWidget {
 public:
  FlameGraph(Workspace& workspace, CallersWanted show_callers);

 protected:
  void contextMenuEvent(QContextMenuEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;

 private:
  Workspace& workspace_;
  CallersWanted show_callers_;
};

}  // namespace stallscope::viewer
