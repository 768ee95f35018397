// For work that may run as SCHED_IDLE, as the recorder's does. Since Linux 6.6 even such a thread gets a busy
// core now and then, and keeps it until the next tick, unless it hands it back. For any other thread these do
// nothing.
#pragma once

#include <sched.h>

namespace stallscope {

inline void GiveWay() {
  if (sched_getscheduler(0) == SCHED_IDLE) sched_yield();
}

// For a loop whose steps take about a microsecond or less.
inline void GiveWayNowAndThen() {
  constexpr unsigned kStepsBetween = 256;
  thread_local unsigned steps = 0;
  if (++steps % kStepsBetween == 0) GiveWay();
}

}  // namespace stallscope
