// Two causes are one finding only if one fix would cure both.
#pragma once

#include "analysis/causes/explain.h"

namespace stallscope {

std::vector<Finding> GroupIntoFindings(const Trace& trace, const Frames& frames,
                                       const std::vector<LateFrame>& late_frames);

}  // namespace stallscope
