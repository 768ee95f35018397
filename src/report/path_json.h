// A path as `critical-path --json` gives it.
#pragma once

#include "analysis/causes/path_account.h"
#include "query/json.h"

namespace stallscope {

// All but its segments, which may be too many to hold at once.
Json ToJson(const Trace& trace, const PathAccount& account);
Json ToJson(const Trace& trace, const PathSegment& segment);

}  // namespace stallscope
