#include "viewer/workspace.h"

namespace stallscope::viewer {

void AddAnalysisTabs(Workspace& /*workspace*/) {}

}  // namespace stallscope::viewer
