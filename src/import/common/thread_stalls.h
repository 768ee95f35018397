#pragma once

#include "model/handovers.h"

namespace stallscope {

// Works out from the laid-out zones where one thread waited for another: for the sender of a flow, or for
// PyTorch's backward pass. analysis/README.md has the rules.
void FindThreadStalls(const Trace& trace, Handovers& handovers);

}  // namespace stallscope
