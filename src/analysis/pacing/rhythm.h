// Whether a loop's pauses are a limiter's. A limiter makes up for the work: its pause is shorter by as much
// as the work was longer. A sleep of a set length never does, since no timer fires early.
#pragma once

#include "analysis/pacing/pauses.h"

namespace stallscope {

struct Rhythm {
  // In the middle two the work never varied enough to tell, and round numbers say which is likelier.
  enum class Certainty : uint8_t { kNoCap, kLikelySleep, kLikelyCap, kCap };

  Certainty certainty = Certainty::kNoCap;
  Duration period = 0;
  Duration tolerance = 0;      // Of one pause's end.
  Duration length = 0;         // Of a typical pause.
  Duration grain = 0;          // It sleeps for whole milliseconds, or in steps, of this length.
  bool keeps_to_grid = false;  // Its deadlines are fixed, so that errors do not add up.
  bool spins = false;
  ZoneId zone = kNone<ZoneId>;  // One that it is in.

  bool is_cap() const { return certainty >= Certainty::kLikelyCap; }
  bool is_in_doubt() const {
    return certainty == Certainty::kLikelySleep || certainty == Certainty::kLikelyCap;
  }
};

namespace pacing {

// `noise` is the least difference between two pauses that means anything.
Rhythm FindRhythm(const Pauses& pauses, const Cadence& cadence, Duration noise);

// How far values lie from their median on average, without the farthest.
Duration Deviation(std::vector<Duration> values);
// Whether these times stay as near to a steady beat over many turns as over one, or within `allowed`.
bool KeepToGrid(const std::vector<Time>& times, Duration allowed = 0);

}  // namespace pacing
}  // namespace stallscope
