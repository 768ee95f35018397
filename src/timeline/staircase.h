// GPUView's picture of a queue. The entry being worked on is in the bottom row, and those that wait lie
// above it, oldest lowest. When one leaves, the rest drop, so each draws a descending staircase.
#pragma once

#include <vector>

#include "timeline/track.h"

namespace stallscope::timeline {

inline constexpr size_t kMaxQueueRows = 16;

struct QueueEntry {
  TimeRange range;
  uint32_t id = 0;
  Time worked_from = kNoTime;  // Until then it stays out of the bottom row.
};

// `entries` is in the order of service. Gives the rows from the bottom up, at most kMaxQueueRows of them.
std::vector<Track> BuildStaircase(const std::vector<QueueEntry>& entries);

}  // namespace stallscope::timeline
