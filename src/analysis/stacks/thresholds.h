// The numbers by which stacks are folded and compared, each with its reason.
#pragma once

#include "base/time.h"

namespace stallscope::stacks::threshold {

// With this share of a call's time in one callee, a bar for each says little more than one bar does.
constexpr double kOnlyPassesOn = 0.9;
// A callee with less of its caller's time is no reason to skip calls further out.
constexpr double kWorthARow = 0.1;

// Of all that the frame grew by. Less is not marked, since every frame differs from the usual by a little.
constexpr double kWorthMarking = 0.05;
// Of a call's own time. One that has doubled is marked however small it is, or it would pass for usual.
constexpr double kMostlyNew = 0.5;
// Of a cause's time. Well over half, so that two things that had it alike give their caller, not either.
constexpr double kMostOfCause = 0.62;

}  // namespace stallscope::stacks::threshold
