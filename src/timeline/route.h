// Where a path runs on the screen: which lane holds each stretch of it, and which stretches its
// first cause speaks of.
#pragma once

#include "analysis/causes/explain.h"
#include "timeline/track.h"

namespace stallscope::timeline {

enum class LaneKind : uint8_t {
  kHardwareQueue,
  kFlipQueue,
  kIdle,
  kContext,
  kThread,
  kAsync,
  kPath,
  kFrames,
  kNote,
  kChart
};

using LaneKey = std::pair<LaneKind, uint32_t>;  // With the id of the queue, display or thread.

// All whom its sentence speaks of. Some may be kNone.
std::vector<ThreadId> ThreadsNamedBy(const Cause& cause);

// For SeriesColor: of a thread that merely held a core.
inline constexpr size_t kGreySeries = 9;

struct Route {
  Track stops;    // Each stay in one lane. This and the next have the first of their segments for an id.
  Track culprit;  // Empty for a frame that was not late.
  std::vector<LaneKey> lanes;  // A dozen at most: the path's own thread, the cause's, and then by their time.
  // Its threads waited for a core too often to follow each wait, so it stays on the thread that waited.
  bool is_crowded = false;

  // Nothing if the trace names no queue, display or thread for it.
  std::optional<LaneKey> LaneOf(const Trace& trace, const PathSegment& segment) const;
};

Route BuildRoute(const Trace& trace, const CriticalPath& path, const Cause* cause);

}  // namespace stallscope::timeline
