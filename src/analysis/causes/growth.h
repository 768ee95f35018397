// What grew on a late frame's path. A cause is what grew, not what is long.
#pragma once

#include "analysis/causes/cause.h"
#include "analysis/causes/study.h"

namespace stallscope {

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
  std::span<const size_t> compared_with;  // Into the stream's frames.
  std::vector<Growth> grown;              // Largest first.
};

FrameGrowth FindGrowth(const StreamStudy& study, size_t index, Duration excess);

}  // namespace stallscope
