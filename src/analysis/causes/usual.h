// What a program does in a typical frame, on the path or off it: the medians of a sample of frames.
#pragma once

#include "analysis/causes/frame_paths.h"

namespace stallscope {

struct Usual {
  struct Amount {
    Duration time = 0;
    int64_t instances = 0;  // Zones, jobs, or else threads.
    Duration error = 0;     // The standard error of `time`.
  };

  Amount Of(Activity activity) const {
    const auto found = amounts.find(activity);
    return found == amounts.end() ? Amount{} : found->second;
  }

  Duration period = 0;  // From one frame's start to the next one's.
  std::map<Activity, Amount> amounts;
  std::map<ThreadId, Duration> running;
  std::map<GpuQueueId, Duration> gpu_busy;  // With the jobs of these threads.
  // The cores that each kind of work ran on in most frames.
  std::map<Activity, std::vector<CpuIndex>> cores;
};

// Of the threads that any path stood on, and the others of the stream's process. `ordinary` counts in the
// stream. Waits, instances and cores serve only to explain late frames, and are left out if it has none.
Usual FindUsual(const Trace& trace, const Frames& frames, const FrameStream& stream,
                const Activities& activities, std::vector<ThreadId> threads,
                std::span<const size_t> ordinary);

// Tells one zone, job or thread from another of the same activity.
std::pair<ThreadId, uint32_t> InstanceOf(const PathSegment& segment);

}  // namespace stallscope
