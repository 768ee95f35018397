// The windows and dialogs of this part. Each adds itself to the main window, with its command.
#pragma once

#include "analysis/objects/object_ref.h"
#include "viewer/workspace/workspace.h"

namespace stallscope::viewer {

using ObjectOpener = std::function<void(ObjectRef)>;

// Gives a function that opens it at an object.
ObjectOpener AddObjectViewer(Workspace& workspace);
void AddModuleInfo(Workspace& workspace);
void AddGoto(Workspace& workspace);

// Selects a packet, job or flip in the timeline, or says why it cannot.
void ShowInTimeline(Workspace& workspace, ObjectRef ref);

}  // namespace stallscope::viewer
