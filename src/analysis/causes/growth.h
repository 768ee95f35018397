// What grew on a late frame's path. A cause is what grew, not what is long.
#pragma once

#include "analysis/causes/explain.h"
#include "analysis/causes/usual.h"

namespace stallscope {

namespace code {
struct CauseCode;
}

// All that is known of one stream's frames.
struct StreamStudy {
  const Trace& trace;
  const Frames& frames;
  const FrameStream& stream;
  const Activities& activities;
  StreamPaths paths;
  Usual usual;
  std::vector<size_t> on_time;  // Into the stream's frames.

  const Frame& FrameAt(size_t index) const { return frames.all[stream.frames[index]]; }
  // Those that are on time, or all that are judged if too few were.
  std::vector<size_t> OrdinaryFrames() const;
};

StreamStudy StudyStream(const Trace& trace, const Frames& frames, const FrameStream& stream,
                        const Activities& activities, const std::function<bool()>& is_cancelled = {});

CauseKind CauseKindOf(Activity activity);

struct Growth {
  CauseKind kind = CauseKind::kUnknown;
  ThreadId thread = kNone<ThreadId>;
  Activity activity;  // Of those of this kind and thread, the one that grew most. The rest is of it alone.
  Duration excess = 0;
  Duration time = 0;
  Duration baseline = 0;
  std::vector<PathSegment> segments;  // The thread's, the longest first.
  Duration shared = 0;                // Of `excess`: it had to share its core while it did what grew.
  size_t other_threads = 0;           // That had a part in it.
  bool is_habitual = false;           // No frame is on time, so this is what is long.
  CpuIndex taken_core = kNoCpu;  // `thread` held this one, and left the frame's threads to share the rest.
};

struct FrameGrowth {
  Time start = 0;                         // Of the part of the path that counts.
  std::span<const size_t> compared_with;  // Into the stream's frames.
  std::vector<Growth> grown;              // Largest first.
};

FrameGrowth FindGrowth(const StreamStudy& study, size_t index, Duration excess);

// From cause_text.cc.
Cause DescribeGrowth(const StreamStudy& study, const Growth& growth, const code::CauseCode& code);
// From verdict.cc.
StreamSummary Summarise(const StreamStudy& study);

}  // namespace stallscope
