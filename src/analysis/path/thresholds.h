// Every threshold of the walk, with its reason.
#pragma once

#include <cstddef>

#include "base/time.h"

namespace stallscope::walk {

// Only bad data hands over in a circle at one instant.
inline constexpr int kMostStepsInPlace = 256;
// Without its launch, only a job that follows closely is known to have waited for the one before it.
inline constexpr Duration kLongestTurnaround = 50 * kMicrosecond;
// A thread's own states sample the holders of its core where there are more. Otherwise N threads that share a
// core would have N times N segments.
inline constexpr size_t kMostHolders = 32;
// Of the threads that wait further along the path, those of highest priority tell an inversion.
inline constexpr size_t kMostWaiters = 64;

}  // namespace stallscope::walk
