#include "viewer/objects/windows.h"

namespace stallscope::viewer {

void AddFind(Workspace& /*workspace*/) {}

}  // namespace stallscope::viewer
