// The beat of a loop: when each of its turns began, and what other program holds it to that.
#pragma once

#include "analysis/spans/frames.h"

namespace stallscope {

struct Cadence {
  ThreadId thread = kNone<ThreadId>;  // On which the turns begin; kNone if they are a display's.
  Duration turn = kMaxTime;           // The median time from one beat to the next.
  std::vector<Time> beats;            // Sorted.
  std::vector<Time> swaps;  // If the beats are returns from swaps or presents: when each was called.
  // The other program whose timer most turns wait for, such as a compositor.
  ProcessId pacer = kNone<ProcessId>;
  bool has_caps = true;        // No sleep in a request is a limiter, however steadily the requests come.
  TimeRange range = kAllTime;  // Nothing is looked at outside it.

  size_t BeatsThrough(Time ts) const { return std::ranges::upper_bound(beats, ts) - beats.begin(); }
};

Cadence CadenceOf(const Trace& trace, const Frames& frames, const FrameStream& stream);
// Of the zones like this one on its thread.
Cadence CadenceOf(const Trace& trace, ZoneId zone);
// Of the time around a path alone, which spares a pass over all the waits of a long trace.
Cadence CadenceNear(const Trace& trace, const PathTarget& target);

}  // namespace stallscope
