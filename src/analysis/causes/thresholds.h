// Each number that decides what a cause or a verdict is, with its reason. docs/causes.md has the rules.
#pragma once

#include "base/time.h"

namespace stallscope::threshold {

// --- A frame's own part of its path

// It reaches back over at most this many frames, which is more than any swap chain holds.
constexpr size_t kFramesInFlight = 8;
// Frames are walked in turn from each multiple of this, so that a path is the same on any number of cores,
// and whether one frame is asked for or all.
constexpr size_t kFramesInBatch = 256;
// In segments. A program's own frames meet far sooner. Such a path only follows one core's hand-overs.
constexpr size_t kLongWalk = 10'000;
// Each thread that is found to keep its own time costs another walk.
constexpr size_t kMostSelfTimed = 4;
// A busy thread is judged by its part in the path of this many frames. It sets the pace if it has most of
// that; or if it comes in nearly each, with the first of the next two shares, and either the second or one
// turn a frame.
constexpr int kFramesOfPace = 4;
constexpr double kLeastOfStage = 0.02;
constexpr double kClearlyAStage = 0.2;
// Of a late frame's excess. A shorter wait for a busy thread did not make it late.
constexpr double kWaitForBystander = 0.25;

// --- What is usual

// With fewer frames on time there is nothing to compare with.
constexpr size_t kFewestOnTime = 2;
// On each side. Near enough to share the late frame's scene, and enough for a steady median.
constexpr size_t kNeighbours = 15;
// Spread over the trace, for work that is usually off the path. More cost time and hardly move a median.
constexpr size_t kSampledFrames = 31;
// A wait that fills this share of each frame is a helper's idling between tasks...
constexpr double kIdlingShare = 0.5;
// ...unless this share of a frame's path usually goes to it.
constexpr double kIdlingOnPath = 0.25;
// A thread that sleeps for this share of each frame is a timer, if no sleep of it lasts the next in frames.
constexpr double kTimersShare = 0.9;
constexpr Duration kLongestTick = 2;
// A thread's unmarked work counts as usually on the path if this share of it is.
constexpr double kPartlyOnPath = 0.1;

// --- What grew

// Of the most that anything grew. Less is not looked into, and less than the next is not listed.
constexpr double kWorthALook = 0.02;
constexpr double kWorthListing = 0.05;
// Growth is the noise of any frame if it is under this share of the excess, and under the next of a frame.
constexpr double kNoiseOfExcess = 0.25;
constexpr double kNoiseOfFrame = 0.02;
// A thread has a part in a cause with this share of its time.
constexpr double kThreadsPart = 0.02;
// Contention is an inversion if a thread of higher priority waited through this share of it.
constexpr double kInvertedShare = 0.25;
// Extra work is charged with the turns that it gave to equals, if it is at least a time slice long...
constexpr Duration kLeastWorkThatShares = 5 * kMillisecond;
// ...and no more rivals than this would account for the waiting.
constexpr Duration kMostRivals = 12;
// A pool's worker overran if its job took this many times the usual.
constexpr Duration kOverrunFactor = 2;
// One thing accounts for another if it covers this share of it.
constexpr double kMostOf = 0.5;
// A thread that awaited a collective goes on within this share of its wait from that one's end.
constexpr double kEndsWithCollective = 0.1;

// --- Where in the code

// A timer takes the samples, so a trace may show each inside a short interrupt between two segments.
constexpr Duration kSamplingInterrupt = 200 * kMicrosecond;
// The waits at one place are named if they have this share of the growth.
constexpr double kPlaceOfWaits = 1.0 / 3;
// Threads along the path that are tried as the waiter, and that a chain names. Each costs a read of stacks.
constexpr size_t kMostWaitersTried = 8;
constexpr size_t kLongestChain = 3;
// Stacks that were cut short get a caveat from this share on, if they left a cause without a function.
constexpr double kCutShortShare = 0.25;

// Running time inside a loop's calls goes with their waits, if those are at least this share of it.
constexpr double kWaitsOfCalls = 0.25;

// --- Spinning and polling

// How long a thread may take to block or exit once it has set the flag that another spins on.
constexpr Duration kSpinsEnd = 500 * kMicrosecond;
// Of the spin's length: a task that began earlier than this before it was not what the spinner had handed
// over.
constexpr double kTasksHeadStart = 0.25;
// Fewer sleeps are as likely to be unrelated.
constexpr size_t kFewestPolls = 3;
// So many turns on a core, each far shorter than any time slice, were given up by the thread itself.
constexpr size_t kFewestBriefTurns = 8;
constexpr Duration kBriefTurn = 50 * kMicrosecond;
// A loop that only reads a flag and pauses has this share of enough samples at one address.
constexpr double kShareInLoop = 0.8;
constexpr size_t kFewestInLoop = 8;

// --- A slower core

// Of the growth. Well over half, so that the work itself cannot have grown as much.
constexpr double kExplained = 0.6;
// A little core also does less in a cycle, often by half.
constexpr double kExplainedOnLittleCore = 0.25;
// A core is a little one if it never reaches this share of the speed that the work usually has.
constexpr double kLittleCore = 0.9;
// A core runs at its limit within this share, and a limit holds it back if it is this far under the core's
// best.
constexpr double kAtLimit = 0.03;
// So many periods without a sample are more than a timer's jitter, or than perf's throttling to the next
// tick.
constexpr Duration kMissedSamples = 5;
// The period is the median of this many gaps between samples, if they differ from it by less than this share.
constexpr size_t kGapsOfPeriod = 2000;
constexpr double kSteadySampling = 0.1;

// --- Slowdowns

// A few milliseconds of growth have too few samples to name a function, so those of this many frames are
// pooled.
constexpr size_t kPooledFrames = 64;
// Another cause is mentioned if it comes first in frames that have this share of a slowdown's excess.
constexpr double kOtherCauseOfSlowdown = 0.2;

// --- The GPU's users

// Android requires its drivers to report at least this often.
constexpr Duration kLongestGpuPeriod = kSecond;
// A GPU that works for a program through this share of its frames is what limits them.
constexpr double kSaturatedGpu = 0.9;

// --- The verdict

// A smaller share of the path in a limiter or a vsync is no slack that anyone could use.
constexpr double kLeastCap = 0.04;
// This much unexplained time could hide a cap.
constexpr double kDoubtfulShare = 0.1;
// Frames keep pace with a display within this share of a refresh. Clocks differ by less, and rates by more.
constexpr double kSamePace = 0.005;
// Frames of this many refreshes have missed one.
constexpr double kMissedRefresh = 1.25;

// With no switches, a thread is said to have run if its CPU clock or its samples cover the greater part of
// the time.
inline constexpr double kShareThatRan = 0.5;
// Fewer samples than this do not show how close together they come.
inline constexpr size_t kFewestToCover = 3;

}  // namespace stallscope::threshold
