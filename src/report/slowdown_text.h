// Slow stretches and changes of pace, in whole sentences.
#pragma once

#include "analysis/spans/frames.h"

namespace stallscope {

// Of the one that cost most, and how many others there are. `slowdowns` is not empty.
std::string DescribeSlowdowns(const Trace& trace, std::span<const Slowdown> slowdowns);
std::string DescribeChange(const Trace& trace, const PaceChange& change);

}  // namespace stallscope
