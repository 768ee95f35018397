// Links to the things of a trace, and taking the view to them.
#pragma once

#include "timeline/details/description.h"
#include "timeline/view.h"

namespace stallscope::details {

Spot SpotOfRun(const Trace& trace, ThreadId thread, size_t number, Time at = kNoTime);
// The wait before the thread's run `number`.
Spot SpotOfWait(const Trace& trace, ThreadId thread, size_t number);
Spot SpotOfZone(const Trace& trace, ZoneId zone);
Spot SpotOfThread(ThreadId thread, TimeRange range);
// The run that holds the moment; or else the zone, or else only the thread.
Spot SpotOfMoment(const Trace& trace, ThreadId thread, Time ts);
// The job, flip, run, wait or zone that a segment of a path is a part of.
std::optional<Link> LinkOf(const Trace& trace, const PathSegment& segment);

// "Loader (790)", as a link to what it did at `ts`. With its process, unless that is `beside`'s.
Text NameAt(const Trace& trace, ThreadId thread, Time ts, ThreadId beside = kNone<ThreadId>);
// " in Load", if the thread was in a zone that has a name.
Text InZoneAt(const Trace& trace, ThreadId thread, Time ts);
// Its kernel or its labels, or else its kind and number.
std::string NameOfJob(const Trace& trace, GpuJobId id);
// "1.503210 s".
std::string TimeOf(const Trace& trace, Time ts);

// Nothing if the timeline has no such lane.
std::optional<timeline::Hit> HitOf(const timeline::View& view, const Spot& spot);
// Selects it and shows its lane, and moves in time unless it is plain to see. False if it has no lane.
bool Reveal(const Spot& spot, timeline::View& view);

}  // namespace stallscope::details
