// Each number that decides what paces a loop, with its reason.
#pragma once

#include "base/time.h"

namespace stallscope::pacing {

// --- A thread's pace

// Around the middle of its life. More cost time and tell nothing new.
constexpr size_t kWaitsLookedAt = 512;
// A thread is idle if timers and devices have this share of its time, and busy if others have under the next.
constexpr double kIdleShare = 0.5;
constexpr double kBusyThreadsWaiting = 1.0 / 12;
// Frames whose paths are searched for another program that paces them.
constexpr size_t kFramesAskedForPacer = 15;

// --- Pauses

// Between two steps of one pause a limiter only looks at the clock, and perhaps at its input.
constexpr Duration kLongestLook = 150 * kMicrosecond;
// A sleep of this share of a frame is a pause of its own, and no further step of the one before.
constexpr double kLongestStep = 0.5;
// A sleep under this share of the longer ones is a nap in the middle of the work.
constexpr double kNapShare = 0.25;
constexpr size_t kFewestPauses = 4;
// A sleep that comes more seldom than once in so many frames does not pace them.
constexpr Duration kMostFramesInPeriod = 2;
// Pauses that are searched for a thread or a GPU job that they merely poll.
constexpr size_t kPausesAskedForPolling = 15;

// --- Whether pauses make up for the work

// Timers and interrupts move the ends of a sleep, and of a spin, by this much for no reason.
constexpr Duration kNoiseOfSleep = 25 * kMicrosecond;
constexpr Duration kNoiseOfSpin = 3 * kMicrosecond;
// A difference counts if it is this many times the pauses' own spread.
constexpr Duration kSpreadsToCount = 4;
// Timer slack and the wake-up add up to this much to a sleep.
constexpr Duration kLongestOversleep = 150 * kMicrosecond;
// A difference that no timer explains, so that one frame is enough to tell.
constexpr Duration kPlainDifference = 300 * kMicrosecond;
// A pause makes up for the work exactly if it is off by this share of the difference, and roughly by the
// next.
constexpr double kExactly = 0.125;
constexpr double kRoughly = 0.5;
// What a pair of turns adds to the case for a limiter. Chance gives a rough match in under half of all pairs,
// so unrelated lengths lose. Each turn is in two pairs: one plain match, or two exact ones, make the case.
constexpr int kForRoughMatch = 1;
constexpr int kForExactMatch = 3;
constexpr int kForPlainMatch = 6;
constexpr int kForMismatch = -2;
constexpr int kCaseIsMade = 10;
// Each turn is compared with one of the next few, in rotation, so that no pattern in the work hides.
constexpr size_t kFarthestPartner = 4;
// Lengths are rounded to milliseconds if this share of them lie just above a whole one.
constexpr double kRoundedShare = 0.7;

// --- Whether pauses keep time

// A limiter's period varies by less than this share, or by its grain.
constexpr double kSteadyPeriod = 0.05;
// A pause keeps time within so many spreads of the period, but within these shares of it.
constexpr Duration kSpreadsOfTolerance = 6;
constexpr double kLeastTolerance = 0.02;
constexpr double kMostTolerance = 0.125;
// Errors that add up double over 4 turns and quadruple over 16. With fixed deadlines they stay as they are.
constexpr size_t kDriftWindows[] = {4, 16};
constexpr double kMostDrift = 1.45;
constexpr size_t kFewestToSeeDrift = 40;
// Left out of a deviation, as the turns that something disturbed.
constexpr double kDisturbedShare = 0.08;
// A late timer moves one wake-up, so this many before it are tried.
constexpr size_t kEarlierPausesTried = 3;
// A sleep that ends past its deadline is the limiter's if this share of the usual work came before it...
constexpr double kWorkBeforeLimiter = 0.75;
// ...and it overslept by no more than this share of a period.
constexpr double kLatestTimer = 0.5;
// In tolerances. Pauses whose places in their frames differ by no more count from those frames' starts.
constexpr Duration kFixedPlace = 3;
// Frames a second that limiters are set to, and sleeps of a set length named after.
constexpr Duration kCommonRates[] = {24, 30, 35, 45, 48, 60, 72, 75, 80, 90, 120, 144, 165, 240};

// --- Limiters that spin

// Frames, from the middle of the loop, in which a spin is looked for. Interrupts must disturb a few of them.
constexpr size_t kTurnsSearched = 512;
constexpr size_t kFewestTurnsToSpin = 16;
// Frames whose lengths vary by more than this share have no limiter.
constexpr double kUnsteadyFrames = 0.1;
// Of a frame. A shorter spin is no slack that anyone could use.
constexpr double kShortestSpin = 0.02;
// A stretch in which the thread is blocked for more than this share makes up for work by waiting.
constexpr double kBlockedInSpin = 0.1;
// The starts of a spin are off the beat at least this many times as often as its ends.
constexpr double kStartsOffBeat = 1.25;
// Of a period. Only a loop on the clock ends this punctually.
constexpr double kPunctual = 0.0005;
// Samples that read the clock: the fewest, their share of the stretch, and of the time from first to last.
constexpr size_t kFewestClockSamples = 8;
constexpr double kLeastClockShare = 0.03;
constexpr double kSolidSpin = 0.6;
// A loop that yields and reads the clock in under this share of its samples waits for something else.
constexpr double kLooksAmongYields = 0.01;
// With this share of them a stretch is nothing but a spin.
constexpr double kPureSpin = 0.8;
// A function is a candidate for the spin with this share of all that read the clock.
constexpr double kShareOfClockReads = 0.2;

// For one path, limiters are looked for this far to either side of it, whichever is more. That holds many
// times the pauses that a rhythm needs.
constexpr Duration kTimeAround = 30 * kSecond;
constexpr Duration kTurnsAround = 100;

}  // namespace stallscope::pacing
