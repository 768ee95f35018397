// A mild slowdown adds too few samples to any one frame to name a function. Together its frames have enough.
#pragma once

#include "analysis/causes/cause_finder.h"
#include "analysis/causes/explain.h"

namespace stallscope {

// Names the function in those first causes of slowed frames that lack one. `late` holds the stream's late
// frames, and `indexes` their places in it.
void NameSlowedCode(const StreamStudy& study, const CauseFinder& finder, std::span<const size_t> indexes,
                    std::span<LateFrame> late);

}  // namespace stallscope
