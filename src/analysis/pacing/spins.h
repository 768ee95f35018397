// A limiter that spins until its deadline. Like one that sleeps it makes up for the work, so it is the
// stretch of a frame whose end is punctual although its start is not. Samples that read the clock tell it
// from a loop that waits for another thread, and from work that no zone parts it from.
#pragma once

#include "analysis/pacing/rhythm.h"

namespace stallscope::pacing {

struct Spins {
  Rhythm rhythm;
  Pauses pauses;  // Each ends by its deadline.
};

// On the cadence's thread. `wakes` are the times, sorted, at which that ran again after a sleep.
Spins FindSpins(const Trace& trace, const Cadence& cadence, const std::vector<Time>& wakes,
                bool has_other_cap);

}  // namespace stallscope::pacing
