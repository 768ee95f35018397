#include "viewer/workspace.h"

namespace stallscope::viewer {

void AddStackViews(Workspace& /*workspace*/) {}

}  // namespace stallscope::viewer
