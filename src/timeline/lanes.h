// Everything that can be drawn of a trace, laid out in areas, lanes and tracks. Building it takes time in
// proportion to the trace, so the viewer does that in the background; afterwards it never changes.
#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

#include "report/path_story.h"
#include "timeline/buckets.h"
#include "timeline/route.h"
#include "timeline/theme.h"

namespace stallscope::timeline {

// What a track's intervals are, and so what their ids mean.
enum class Item : uint8_t {
  kRun,                // The number among its thread's runs.
  kIdle,               // The number among its CPU's runs.
  kHardwareInterrupt,  // With kDeferredInterrupt: the CPU times 65536, plus the source.
  kDeferredInterrupt,
  kStackWalk,  // Into Trace::stack_walks.
  kSample,     // Into Trace::samples.
  kMark,       // Into Trace::marks.
  kZone,
  kAsyncZone,  // Into Trace::async_zones.
  kJob,
  kQuantum,  // A job again, in the strip under its queue.
  kPacket,
  kFlip,
  kVsync,          // Into the display's vsyncs.
  kSegment,        // Into the path's segments.
  kSegmentThread,  // The same, in the line under them.
  kLink,           // Into the path's links.
  kCulprit,        // The first segment of a stretch that made a frame late.
  kFrame,          // Into Frames::all.
  kCall,           // Into Objects::calls.
  // No track holds these.
  kWait,         // The number of the thread's run that follows it, as WaitBefore takes it.
  kThread,       // A whole thread, selected by its label.
  kStackBar,     // See StackRows::BarAt.
  kStackToggle,  // The StackRows::Mode that a click on it sets.
};

constexpr bool IsInstant(Item item) {
  return item == Item::kStackWalk || item == Item::kSample || item == Item::kMark || item == Item::kVsync ||
         item == Item::kLink;
}

constexpr bool IsInterrupt(Item item) {
  return item == Item::kHardwareInterrupt || item == Item::kDeferredInterrupt;
}

struct Band {
  Item item;
  size_t row = 0;  // For zones the depth, and for queues the height above the bottom.
  Track track;
  // Only of a long track; see BucketsFor.
  struct Wide {
    std::once_flag made;
    Buckets buckets;
  };
  std::shared_ptr<Wide> wide;
};

struct Lane {
  using Kind = LaneKind;

  Kind kind;
  uint32_t id =
      0;  // Of the queue, display, CPU, context, thread, first async zone, stream of frames or chart.
  std::string label;
  std::string detail;       // For a note, why there is nothing to draw.
  std::vector<Band> bands;  // In the order that they are painted.
  // For a context: when its jobs ran. Its figures need this; nothing draws it.
  Track on_gpu;

  // An empty track if it has none.
  const Track& TrackOf(Item item, size_t row = 0) const;
  // Leaves out a track that is empty.
  void Add(Item item, size_t row, Track track);
};

struct Area {
  std::string title;
  Tint tint = Tint::kProcess;
  bool is_fixed = false;  // It stays in place while the processes scroll.
  std::vector<Lane> lanes;
};

class ChartLine;

struct Timeline {
  std::shared_ptr<const Trace> trace;
  std::vector<Area> areas;
  std::unordered_map<GpuPacketId, FlipId> flip_of_packet;
  std::vector<std::shared_ptr<const ChartLine>> charts;
};

std::shared_ptr<const Timeline> BuildTimeline(std::shared_ptr<const Trace> trace);

// Null where the track itself is to be drawn. Few lanes of a large trace are ever looked at, so most buckets
// are made at their first use, which takes a few milliseconds at most. Any thread may call.
const Buckets* BucketsFor(const Trace& trace, const Lane& lane, const Band& band, const Columns& columns);

// A critical path with its area, which has one lane.
struct PathArea : PathAccount {
  PathStory story;
  Area area;
  std::unordered_map<ThreadId, size_t> thread_colors;
  Route route;
};

std::shared_ptr<const PathArea> BuildPathArea(const Trace& trace, PathAccount account);
// Of a zone, or a stretch of one thread.
std::shared_ptr<const PathArea> BuildPathArea(const Trace& trace, const PathTarget& target);
// With the causes of a late frame, if `explanation` is given.
std::shared_ptr<const PathArea> BuildFramePath(const Trace& trace, const Frames& frames, size_t number,
                                               const Explanation* explanation);

// From gpu_lanes.cc: each adapter's hardware queues with its flip queues, and a lane for each context.
std::vector<Area> BuildAdapterAreas(const Trace& trace);
std::vector<Lane> BuildContextLanes(const Trace& trace);

// From async_lanes.cc: in each process a lane for each of the commonest names, and one for the rest.
std::vector<std::pair<ProcessId, Lane>> BuildAsyncLanes(const Trace& trace);

// Says what is missing and how to record it.
Lane NoteLane(const Missing& missing);

}  // namespace stallscope::timeline
