#pragma once

#include <span>

#include "analysis/spans/frames.h"

namespace stallscope::spans {

// Takes one stream's judged frames, with the late ones marked, and marks those before the first steady frames
// as start-up. If the program `exits`, it marks a slow ending as shutdown.
void MarkStartUpAndShutdown(std::span<Frame* const> frames, Duration harmless, bool exits);

}  // namespace stallscope::spans
