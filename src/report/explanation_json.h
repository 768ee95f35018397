// An explanation as `explain --json` gives it.
#pragma once

#include "analysis/causes/explain.h"
#include "query/json.h"

namespace stallscope {

// All but its late frames, which may be too many to hold at once.
Json ToJson(const Trace& trace, const Explanation& explanation);
Json ToJson(const Trace& trace, const Frames& frames, const LateFrame& late);

}  // namespace stallscope
