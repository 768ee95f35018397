// The lanes of the Threads view and the tracks of the Cores view. Neither changes once it is built.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "analysis/concurrency/activity.h"
#include "timeline/theme.h"
#include "timeline/track.h"

namespace stallscope::concurrency {

inline constexpr float kStripHeight = 24;
inline constexpr float kMarkerHeight = 14;

struct Channel {
  // kNoEngine stands for the GPU of a trace that has no jobs, to say so.
  enum class Kind : uint8_t { kEngine, kNoEngine, kDisk, kThread };

  Kind kind;
  std::string key;  // Names it in saved state, the same in every release.
  std::string label;
  const Device* device = nullptr;
  const ThreadActivity* thread = nullptr;
  std::vector<timeline::Track> zones;  // The thread's outermost levels, of ZoneIds.
  timeline::Track marks;               // Into Trace::marks.

  const Strip* strip() const;  // Null for kNoEngine.
  float height() const;
};

struct Channels {
  std::shared_ptr<const Activity> activity;
  // GPU engines, the disks that the subject used, its threads with the busiest first, and the other disks.
  std::vector<Channel> all;
  std::vector<size_t> ranks;  // Of each of Activity::threads by its execution.

  // In the Cores view. The thread is one of the subject's.
  timeline::Color ColorOf(ThreadId thread) const;
};

std::shared_ptr<const Channels> BuildChannels(std::shared_ptr<const Activity> activity);

// For each core, the runs of these threads, with their ThreadIds. The threads are the subject's.
std::vector<timeline::Track> BuildCoreTracks(const Activity& activity, const std::vector<ThreadId>& threads,
                                             const KeepGoing& keep_going = {});

}  // namespace stallscope::concurrency
