// Each number that decides a prediction or what is said of it, with its reason. analysis/README.md has
// the method.
#pragma once

#include "base/time.h"

namespace stallscope::what_if {

// --- The graph

// A pipeline takes some frames to settle into its new pace.
constexpr size_t kEarlierTurns = 8;
// Zones that lie more than this many of their lengths apart are no turns of one loop.
constexpr double kLongestGapOfTurns = 4;
// Another thread's wait of this share of a turn is its idling, which ends at a time of its own.
constexpr double kIdleWait = 0.5;
// A flip's time and its vsync's are logged this far apart at most, and two flips at least the next.
constexpr Duration kNearVsync = 500 * kMicrosecond;
constexpr Duration kBetweenFlips = 250 * kMicrosecond;
// A zone that overran is held to a limiter that paused within so many turns of it.
constexpr double kTurnsOfLimiter = 64;
// A chain of waits that all end in one instant is followed this far, so that it cannot exhaust the stack.
constexpr int kMostInOneInstant = 256;

// How long a job takes is known only from the run before, so each level of job runners needs one more.
constexpr int kRunsForJobs = 3;

// --- Pools

// From one job's end to the next one's start.
constexpr Duration kLongestFetch = 100 * kMicrosecond;
// With fewer jobs for each worker there is nothing to share out.
constexpr size_t kFewestJobsEach = 2;

// --- Waits that were not recorded

// In turns. Work that is handed over more seldom is no part of each.
constexpr double kLongestHandOverGap = 1.75;
// So many hand-overs may be out of step, since the trace may have a gap.
constexpr double kOutOfStepShare = 0.2;
// What a helper runs between telling of its work and blocking. Less work than this is only passing a lock on.
constexpr Duration kTidyingUp = 100 * kMicrosecond;
// Of a turn. So short a zone, in which the thread sometimes blocks, is there for waiting.
constexpr double kEmptyZone = 0.02;
// Of a turn. A thread must run this far past the place of its hand-over to have gone on, since that place
// varies.
constexpr double kPastHandOver = 0.05;

// --- What is told

// Of the zone. A smaller difference is below what a prediction can resolve.
constexpr double kNegligible = 0.01;
// An activity is the new bottleneck with this share of the path, if it had under the next share of that time.
constexpr double kNewBottleneck = 0.2;
constexpr double kHardlyThere = 0.1;
// A cap binds with this share of the path, as in a verdict.
constexpr double kBindingCap = 0.04;
// Shares of the zone from which these could move the prediction by more than its usual error.
constexpr double kWorthTellingOfPool = 0.02;
constexpr double kWorthTellingOfUnknown = 0.05;
constexpr double kWorthTellingOfLeftOver = 0.05;
constexpr double kWorthTellingOfContention = 0.1;

// Of a command. A gain that its repeated sleeps may hide widens the range from here on; less is the replay's
// noise.
inline constexpr double kWorthTellingOfPolling = 0.03;

}  // namespace stallscope::what_if
