// The lanes of CPUs and threads, which hold nearly all of a large trace's intervals. All cores build them.
#pragma once

#include "analysis/waits/thread_roles.h"
#include "timeline/lanes.h"

namespace stallscope::timeline {

class RunLanes {
 public:
  explicit RunLanes(const Trace& trace);

  std::vector<Lane> TakeIdleLanes() { return std::move(idle_lanes_); }
  // By thread, with its runs and its zones.
  std::vector<Lane> BuildThreadLanes(const ThreadRoles& roles) const;

 private:
  void AddRuns(std::span<const ThreadId> threads, std::span<const Time> ends, std::vector<Lane>& lanes) const;

  const Trace& trace_;
  // By CPU and run: whether it is broken, or an interrupt falls in it. Most need only their two times.
  std::vector<std::vector<bool>> is_unusual_;
  std::vector<Lane> idle_lanes_;
};

// By thread: its stack walks, samples and marks.
std::vector<Lane> BuildInstantLanes(const Trace& trace);

}  // namespace stallscope::timeline
