// Cuts a long row of things into a few stretches, each of one thing or of one steady mix.
#pragma once

#include <span>
#include <vector>

#include "base/time.h"

namespace stallscope {

struct FoldItem {
  Duration length = 0;  // Above 0.
  size_t kind = 0;      // Counted from 0. Memory grows with the number of kinds, so keep it small.
};

// The end of each stretch, as an index into `items`. There are at most fold::kMostSteps.
std::vector<size_t> Fold(std::span<const FoldItem> items);

}  // namespace stallscope
