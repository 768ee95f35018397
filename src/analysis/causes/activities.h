// Sorts the segments of one trace's paths into activities.
#pragma once

#include "analysis/causes/activity.h"
#include "analysis/pacing/caps.h"

namespace stallscope {

class Activities {
 public:
  // `turn` is as for Caps. Up to a turn of waiting for the sleep of `pacer` only rounds a frame up.
  Activities(const Trace& trace, Duration turn, ProcessId pacer = kNone<ProcessId>);

  // Calls `visit(activity, time)` once, or twice for a wait that is in part rounding. `process` is the
  // frame's.
  template <typename Visit>
  void Split(const PathSegment& segment, ProcessId process, Visit visit) const {
    const Duration whole = segment.range.length();
    if (segment.state != PathState::kSleep && segment.state != PathState::kVsync)
      return visit(Of(segment, process), whole);
    Activity activity = Of(segment, process);
    const Duration rounding = RoundingIn(segment, activity);
    if (rounding < whole) visit(activity, whole - rounding);
    activity.kind = segment.state == PathState::kSleep ? Activity::Kind::kCap : Activity::Kind::kVsync;
    if (rounding > 0) visit(activity, rounding);
  }

  Activity Of(const PathSegment& segment, ProcessId process) const;
  Activity Of(const GpuJob& job) const;
  Activity WorkIn(ZoneId zone, ThreadId thread) const { return {Activity::Kind::kCpu, NameOf(zone, thread)}; }

  const Caps& caps() const { return caps_; }

  ActivityName NameOf(Activity activity) const;

 private:
  uint32_t NameOf(ZoneId zone, ThreadId thread) const;
  Duration RoundingIn(const PathSegment& segment, Activity activity) const;
  uint32_t Intern(const std::string& name);
  void NameZones();

  const Trace& trace_;
  Caps caps_;
  Duration turn_;
  ProcessId pacer_;
  std::vector<std::string> names_{""};
  std::map<std::string, uint32_t> numbers_;
  std::vector<uint32_t> zone_names_;     // By StringId.
  std::vector<uint32_t> thread_names_;   // By ThreadId, as are the next two. One for each that lives long.
  std::vector<uint32_t> pool_names_;     // One for all whose names differ only in their digits.
  std::vector<uint32_t> process_names_;  // The pool's, where the process is not known.
  std::vector<std::vector<uint32_t>> interrupt_names_;
};

}  // namespace stallscope
