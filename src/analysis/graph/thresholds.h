// Every threshold of the graph, with its reason.
#pragma once

#include <cstddef>

#include "base/time.h"

namespace stallscope::graph {

// Profilers of CUDA round times to this, so an awaited job may seem to end after the next one starts.
inline constexpr Duration kCoarsestTick = kMicrosecond;
// Jobs of one stream overlap only at their edges.
inline constexpr ptrdiff_t kMostOverlapping = 8;
// A program's last job from before a submission held nothing up, so the search for it is kept short.
inline constexpr int kEarlierJobsLookedAt = 64;
// The flip ahead on a display lies among the latest of all displays.
inline constexpr uint32_t kFlipsLookedAt = 64;
// A commit waits for each plane's fence and for the flips before it.
inline constexpr int kCommitWaitsFollowed = 32;
// A wake-up comes with its migration and its arrival.
inline constexpr size_t kRowsOfAWake = 4;
// A display latches its picture a little before the vsync, and the event is logged a little to either side.
inline constexpr Duration kLongestLatchMargin = kMillisecond;

}  // namespace stallscope::graph
