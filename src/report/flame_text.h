// A flame graph in words.
#pragma once

#include "analysis/stacks/flame.h"

namespace stallscope::stacks {

// Without empty brackets and long lists of arguments.
std::string ShortNameOf(const Call& call);
// One or two sentences: what grew, by how much and against what; or else what the graph adds up.
std::string CaptionOf(const Flame& flame);
// "+12.30 ms", with a question mark if it is a guess. Empty if it did not grow.
std::string GrowthText(const Flame::Node& node);

}  // namespace stallscope::stacks
