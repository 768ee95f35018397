// Describes whatever was clicked. It may take time in proportion to the trace, so the viewer calls it in the
// background, with a copy of the view.
#pragma once

#include "timeline/details/description.h"
#include "timeline/view.h"

namespace stallscope::details {

struct Subject {
  std::variant<timeline::Hit, TimeRange, DiskRequestId> what;
  Time sample_near = kNoTime;  // A run then shows the sample nearest to this, and not its heaviest stack.
};

// Folded stacks have one row for the kernel's calls, and one for neighbours that have no names.
Description Describe(const timeline::View& view, const Subject& subject, bool folds_stacks = true);

// Walks Description::pending_path, which is often the slowest part.
void AddPathSteps(const Trace& trace, Description& description);

}  // namespace stallscope::details
