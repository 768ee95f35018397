// Judges steps that do different work, as the prefills and decodes of a served model do. A step is not late
// for being of a bigger kind.
#pragma once

#include <span>

#include "analysis/spans/frames.h"
#include "analysis/spans/launched_work.h"

namespace stallscope::spans {

// Whether their kernels tell so, where their names do not. `steps` are in order, and not none.
bool DoDifferentWork(const Trace& trace, const LaunchedWork& work, ProcessId process,
                     std::span<const Zone* const> steps);

// Gives each its kind, its typical length and its status.
void JudgeUnlikeSteps(const Trace& trace, ProcessId process, std::span<Frame* const> steps);

}  // namespace stallscope::spans
