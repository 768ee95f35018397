// The controls beside the tabs: which threads, what a frame is, the zoom, and the search.
#pragma once

#include <QComboBox>

#include "viewer/workspace/workspace.h"

namespace stallscope::viewer {

// Of the display levels, from the lowest.
inline constexpr const char* kLevelNames[] = {
    "CPUs and GPU Contexts",         "Threads with 100 Zones in View", "Threads Running 10% of the View",
    "Threads with Any Zone in View", "Threads That Ran in View",       "All Processes and Threads"};

class ToolBar : public QWidget {
 public:
  ToolBar(Workspace& workspace, QWidget* frame_choices);

  void Show(const timeline::View& view);

  // In a narrow window its fields shrink, or it would hide tabs.
  QSize sizeHint() const override;

 private:
  const QTabWidget& tabs_;
  QComboBox* threads_ = new QComboBox;
};

}  // namespace stallscope::viewer
