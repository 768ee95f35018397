// Each frame's own part of its path, and what that was spent on.
//
// Paths that meet are one from there back, so a frame's own part reaches from its end to where it meets the
// path of its start. With frames in flight that is several frames earlier. What the start's path did after
// that point has been overtaken, and the frame's length is the difference of the two. If the two do not meet,
// the frame's own part is just the frame.
#pragma once

#include <functional>

#include "analysis/causes/activities.h"
#include "analysis/spans/frames.h"

namespace stallscope {

struct Spending {
  Activity activity;
  Duration own = 0;
  Duration net = 0;     // Less what was overtaken. A frame's add up to its length.
  Duration before = 0;  // The same for the time between the last frame's end and this one's start.

  void Add(Duration time) {
    own += time;
    net += time;
  }
};

struct FramePath {
  std::vector<Spending> spending;     // Sorted by activity. Empty if the frame is not judged.
  std::vector<PathSegment> segments;  // Only of a late frame.
  PathTarget target;                  // Of the own part.

  const Spending* Find(Activity activity) const;
};

struct StreamPaths {
  std::vector<FramePath> frames;  // As FrameStream::frames.
  std::vector<ThreadId> threads;  // All that the walks stood on.
};

Activities ActivitiesOf(const Trace& trace, const Frames& frames, const FrameStream& stream);

// The frame's one path, for every command and view: FindCriticalPath of this is what `explain` judges. It
// costs the walks of at most threshold::kFramesInBatch frames. For a frame that is not judged it is just the
// frame.
PathTarget FindFrameTarget(const Trace& trace, const Frames& frames, size_t number);
PathTarget FindFrameTarget(const Trace& trace, const Frames& frames, size_t number,
                           const Activities& activities);
// The same for frames of one stream, in order. None is walked twice.
std::vector<PathTarget> FindFrameTargets(const Trace& trace, const Frames& frames,
                                         std::span<const uint32_t> numbers, const Activities& activities);

StreamPaths WalkFrames(const Trace& trace, const Frames& frames, const FrameStream& stream,
                       const Activities& activities, const std::function<bool()>& is_cancelled = {});

}  // namespace stallscope
