// The stacks that belong to a wait. ETW gives a stack its event's own time. Linux logs it as a record of its
// own, a moment before or after.
#pragma once

#include "analysis/waits/waits.h"

namespace stallscope {

// Where the thread had stopped, or null. ETW takes that stack when the thread comes back, and Linux when it
// leaves.
const StackWalk* FindBlockingWalk(const Trace& trace, const Wait& wait);
// Where the CPU was that woke it, or null.
const StackWalk* FindWakingWalk(const Trace& trace, const Wait& wait);

}  // namespace stallscope
