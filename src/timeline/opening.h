// What a timeline opens on: the few lanes that matter, of the thousands that a trace may have.
#pragma once

#include "report/command_shares.h"
#include "timeline/lanes.h"

namespace stallscope::timeline {

struct Opening {
  std::vector<LaneKey> lanes;               // Of threads, contexts and async zones. The first matters most.
  std::shared_ptr<const PathArea> path;     // Null unless the trace is of a whole command.
  std::shared_ptr<const Stalls> stalls;     // Null unless the program has those in place of frames.
  std::map<ProcessId, ShareOfPath> shares;  // Of `path`.
  std::vector<LaneKey> spare;               // The next busiest threads, for a window that has room left.
};

// The threads of the findings and their paths, the target's, and whoever keeps the GPU busy; failing all
// those, the busiest in `range`. It costs a few searches for each lane, and the walks of a few paths.
std::shared_ptr<const Opening> ChooseOpening(const Timeline& timeline, const Explanation& explanation,
                                             TimeRange range = kAllTime);

// `number` counts in `stalls.explained.frames`.
std::shared_ptr<const PathArea> BuildStallPath(const Trace& trace, const Stalls& stalls, size_t number);

}  // namespace stallscope::timeline
