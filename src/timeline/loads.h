// How busy the machine was: over the whole trace for the overview, and over any range for the folded CPUs.
#pragma once

#include "timeline/lanes.h"

namespace stallscope::timeline {

inline bool IsOfCpus(const Area& area) {
  return !area.lanes.empty() && area.lanes.front().kind == LaneKind::kIdle;
}

struct Load {
  std::string name;
  std::string meaning;  // Of a share: "of the CPUs' time was busy".
  Tint tint = Tint::kProcess;
  std::vector<float> shares;  // From 0 to 1, of equal stretches. Above 0 if anything at all was done.
  bool is_busy_time = true;   // Or else a share is only of the largest.
};

class Loads {
 public:
  static constexpr size_t kStretches = 2048;

  // Costs a few thousand searches for each CPU and each queue.
  Loads(std::shared_ptr<const Timeline> timeline, TimeRange whole);

  // Of the CPUs, or without switches of the threads; and of the GPU. Either is left out if there is no data.
  const std::vector<Load>& whole() const { return whole_; }
  // Time that the switches do not cover is not counted as busy.
  std::vector<float> OfCpus(TimeRange range, size_t count) const;

 private:
  struct OfCpu {
    TimeRange covered;
    const Track* idle;
    const Track* unknown;
  };

  std::shared_ptr<const Timeline> timeline_;
  std::vector<OfCpu> cpus_;
  std::vector<Load> whole_;
};

}  // namespace stallscope::timeline
