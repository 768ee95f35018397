#pragma once

#include "cli/commands.h"

namespace stallscope::cli {

// From --frame, --zone, or else --tid with the range.
Result<PathTarget> ChoosePathTarget(const Trace& trace, const Arguments& arguments);

}  // namespace stallscope::cli
