// What grew in a late frame, for "stacks --view growth".
#pragma once

#include "analysis/stacks/flame.h"
#include "cli/commands.h"

namespace stallscope::cli {

// An error unless there is such a frame, it is late, and it has stacks or zones to compare with usual frames.
Result<stacks::Flame> FindLateFlame(const Trace& trace, const Arguments& arguments,
                                    const FrameOptions& options, size_t number);
Status PrintFlame(const stacks::Flame& flame, const Arguments& arguments, uint32_t deepest, bool all);

}  // namespace stallscope::cli
