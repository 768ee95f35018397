#include "viewer/workspace.h"

namespace stallscope::viewer {

void AddEventListing(Workspace& /*workspace*/) {}

}  // namespace stallscope::viewer
