#include "viewer/workspace.h"

namespace stallscope::viewer {

void AddConcurrencyViews(Workspace& /*workspace*/) {}

}  // namespace stallscope::viewer
