#pragma once

#include "cli/commands.h"

namespace stallscope::cli {

Result<PathTarget> ChooseFrameTarget(const Trace& trace, const FrameOptions& options, size_t number);
// From --frame, --zone, or else --tid with the range.
Result<PathTarget> ChoosePathTarget(const Trace& trace, const Arguments& arguments);

}  // namespace stallscope::cli
