// Frames that never ended: a zone that is still open, or the time since the last swap, present, flip or mark.
#pragma once

#include "analysis/spans/frames.h"

namespace stallscope::spans {

// Once the others are judged. Makes late those that have already overrun, unless the program had quit or was
// idle. Those that were no frame yet are added at the end of `frames.all`, and are in no stream's list.
void AddOpenFrames(const Trace& trace, Frames& frames);

}  // namespace stallscope::spans
