// The top of the first screen: the answer in one sentence, a few figures, and where the time went.
#pragma once

#include <QFrame>

#include "viewer/workspace/workspace.h"

namespace stallscope::viewer {

// Follows the workspace's summary.
QFrame* MakeAnswerBand(Workspace& workspace);

}  // namespace stallscope::viewer
