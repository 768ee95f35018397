// What the trace does show of late frames that it cannot explain.
#pragma once

#include "analysis/causes/explain.h"

namespace stallscope {

// "Render made no graphics call for 354.0 ms while the GPU was mostly idle". Empty if it shows no such thing.
std::string BriefOnUnexplained(const Trace& trace, const Cause& cause);

// Whole sentences, each after a space: the same of the finding's first frame, and whose time the rest lost.
std::string TellOfUnexplained(const Trace& trace, const Explanation& explanation, const Finding& finding);

}  // namespace stallscope
