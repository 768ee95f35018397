#pragma once

#include "analysis/spans/frames.h"

namespace stallscope::spans {

// Gives each frame that can be judged its typical length, and marks those that were late.
void JudgeFrames(const Trace& trace, Frames& frames);

}  // namespace stallscope::spans
