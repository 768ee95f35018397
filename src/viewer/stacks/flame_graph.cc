#include "viewer/stacks/flame_graph.h"

#include <QContextMenuEvent>

#include "viewer/widgets/time_input.h"

namespace stallscope::viewer {

FlameGraph::FlameGraph(Workspace& workspace, CallersWanted show_callers)
    : workspace_(workspace), show_callers_(std::move(show_callers)) {
  setObjectName("flame_graph");
  SetForm(false, false);
  workspace.Listen(this, Workspace::kTheme, [this](unsigned) {
    if (workspace_.view() != nullptr) SetDark(workspace_.view()->options.dark);
  });
}

void FlameGraph::contextMenuEvent(QContextMenuEvent* event) {
  const std::optional<uint32_t> node = NodeAt(event->pos());
  if (!node || node == 0) return;
  const stacks::Call& call = flame()->CallAt(*node);
  ShowFrameMenu({.label = call.Label(), .file = call.file, .line = call.line}, show_callers_,
                event->globalPos(), *this);
}

void FlameGraph::keyPressEvent(QKeyEvent* event) {
  if (ApplyZoomKey(*event)) return;
  bool is_handled = false;
  workspace_.Change([&](timeline::View& view) { is_handled = ApplyTimeKey(*event, view); });
  if (!is_handled) FlameWidget::keyPressEvent(event);
}

}  // namespace stallscope::viewer
