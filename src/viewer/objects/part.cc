#include "viewer/workspace.h"

namespace stallscope::viewer {

void AddObjectWindows(Workspace& /*workspace*/) {}

}  // namespace stallscope::viewer
