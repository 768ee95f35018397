// Each number that decides whether runs differ, with its reason. docs/guides/ci.md has the method.
#pragma once

#include "base/time.h"

namespace stallscope::diff {

// --- Noise

// Neighbouring frames are alike, so a run's error comes from a few long blocks. Each needs a frame.
constexpr size_t kBlocks = 5;
constexpr size_t kFreedomOfBlocks = 2 * (kBlocks - 1);
// Fewer runs cannot show the noise from run to run, so the next share of each figure stands for it.
constexpr size_t kFewestRunsForNoise = 4;
constexpr double kAssumedNoise = 0.01;
// Commands and requests keep no pace, and vary with caches and with the core that they get. So does the start
// of a process, by about the next time, however short the command is.
constexpr double kAssumedNoiseWithoutPace = 0.07;
constexpr double kNoiseOfCommand = 2.0 * kMillisecond;

// --- A smaller change is not worth failing a build for

// Of a command; or of a typical frame, or then the next if that is less.
constexpr double kLeastChange = 0.02;
constexpr double kLeastChangeOfLongFrames = 0.5 * kMillisecond;
// The slowest frames are few, and vary more.
constexpr double kLeastChangeOfP99 = 0.1;
constexpr double kLeastChangeOfLateShare = 0.002;
// One stall is no sample to judge by noise. It counts from where any user would see it, and if it is this
// many times the worst of the other side.
constexpr double kLeastStall = 250.0 * kMillisecond;
constexpr double kStallFactor = 3;

// --- Activities

// Growth is made up for if the program's whole path kept less than this share of it.
constexpr double kKeptShare = 0.5;
// Work is off the path if that changed by less than this share of it.
constexpr double kOffPathShare = 0.2;
// Of the least change. An activity with less time than this is not listed.
constexpr double kWorthListing = 0.5;

}  // namespace stallscope::diff
