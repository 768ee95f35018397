// Tells a cap, which is a sleep that ends on a steady period or a deadline, from a sleep of a set length.
// The work before a cap has slack.
#pragma once

#include <map>
#include <mutex>

#include "analysis/path/critical_path.h"

namespace stallscope {

class Caps {
 public:
  // `turn` is the time from one frame's start to the next. A sleep that comes far more seldom is no cap.
  Caps(const Trace& trace, Duration turn)
      : trace_(trace), longest_period_(2 * std::min(turn, kMaxTime / 2)) {}

  // For a segment of state kSleep: its cap's period, or 0. Any thread may call. The sleep must keep to the
  // rhythm of those before it; with `may_set_rhythm` it is enough that the next one keeps to its own.
  Duration PeriodOf(const PathSegment& sleep, bool may_set_rhythm = false) const;
  // For a sleep with no period: the deadline that it would have kept, had its timer not been late.
  std::optional<Time> MissedDeadlineOf(const PathSegment& sleep) const;

 private:
  struct Rhythm {
    Duration period = 0;
    Duration tolerance = 0;
    Duration awake = 0;
  };
  Rhythm FindRhythm(ThreadId thread, StringId zone) const;
  Rhythm RhythmOf(ThreadId thread, StringId zone) const;

  const Trace& trace_;
  Duration longest_period_;
  mutable std::mutex mutex_;
  mutable std::map<std::pair<ThreadId, StringId>, Rhythm> rhythms_;
};

}  // namespace stallscope
