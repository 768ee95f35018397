#pragma once

#include "analysis/causes/path_account.h"
#include "cli/commands.h"

namespace stallscope::cli {

Result<PathTarget> ChooseFrameTarget(const Trace& trace, const Frames& frames, size_t number);
Result<PathTarget> ChooseFrameTarget(const Trace& trace, const FrameOptions& options, size_t number);
// If the trace has none, the error asks for the options `otherwise`.
Result<PathTarget> ChooseCommand(const Trace& trace, const Arguments& arguments, std::string_view otherwise);
// From --frame, --zone, --tid with the range, or else the recorded command.
Result<PathTarget> ChoosePathTarget(const Trace& trace, const Arguments& arguments);

// What follows the summary: the steps, what to try, and where the time went.
void PrintAccount(const Trace& trace, const PathAccount& account, bool all);

}  // namespace stallscope::cli
