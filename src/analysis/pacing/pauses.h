// The stretches in which a thread lets time pass. Each function takes one pass over the thread's waits.
#pragma once

#include <map>

#include "analysis/pacing/cadence.h"

namespace stallscope::pacing {

// A sleep with all its steps, or a stretch that may be a spin.
struct Pause {
  explicit Pause(TimeRange whole, Time running_again, ZoneId in = kNone<ZoneId>)
      : range(whole),
        resumed(running_again),
        length(whole.length()),
        first_end(whole.end),
        last_step(length),
        zone(in) {}

  TimeRange range;
  Time resumed;     // When the thread had a core again.
  Duration length;  // Without the time between its steps.
  Time first_end;   // Of its first step.
  Duration last_step;
  size_t steps = 1;
  ZoneId zone;
};
using Pauses = std::vector<Pause>;

StringId NameOfZone(const Trace& trace, ZoneId zone);

// By the name of the zone that they are in.
std::map<StringId, Pauses> FindSleeps(const Trace& trace, ThreadId thread, const Cadence& cadence);
// Each time that the loop's own thread was blocked, for whatever reason.
Pauses FindBlocks(const Trace& trace, const Cadence& cadence);

Pauses WithoutNaps(Pauses pauses);
Pauses LongestOfEachTurn(const Pauses& pauses, const Cadence& cadence);

// Whether most of them end just after another thread of the program, or a GPU job of it, is done.
bool ArePolls(const Trace& trace, ThreadId thread, const Pauses& pauses);

}  // namespace stallscope::pacing
