// A large machine at work: 64 CPUs and 2,000 threads, about 28,000 events a second in either format. A game
// draws 60 frames a second with a pool of workers, GPU jobs and flips; one frame in fifty is late. The other
// threads wake one another in short bursts. All are sampled with stacks.
#pragma once

#include "builders/scenario.h"

namespace stallscope::builders {

// Its steps are made a second at a time, while it is written.
Scenario MakeBusyMachine(size_t seconds);

}  // namespace stallscope::builders
