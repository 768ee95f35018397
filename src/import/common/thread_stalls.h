#pragma once

#include "model/handovers.h"

namespace stallscope {

// Works out from the laid-out zones where one thread waited for another: for the sender of a flow, or for
// PyTorch's backward pass. docs/cuda.md and docs/formats.md have the rules.
void FindThreadStalls(const Trace& trace, Handovers& handovers);

}  // namespace stallscope
