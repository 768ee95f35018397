// A check box for each display's vsync lines. They are the same switches as those of the Options menu.
#pragma once

#include <QCheckBox>
#include <QLabel>
#include <vector>

#include "viewer/workspace/workspace.h"

namespace stallscope::viewer {

class VsyncBoxes : public QWidget {
 public:
  explicit VsyncBoxes(Workspace& workspace);

  void UncheckAll();

 private:
  void Rebuild();
  void Follow();
  void Switch(DisplayId display, bool on);

  Workspace& workspace_;
  QAction* first_display_ = nullptr;  // F8, which the main window applies to the lowest number.
  QLabel* none_ = new QLabel("none in this trace");
  std::vector<std::pair<DisplayId, QCheckBox*>> boxes_;  // By the display's number.
};

}  // namespace stallscope::viewer
