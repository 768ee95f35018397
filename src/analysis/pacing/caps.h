// The time that frame limiters and a pacer take. The work before such a cap has slack.
#pragma once

#include <mutex>
#include <span>

#include "analysis/pacing/rhythm.h"

namespace stallscope {

// One pause of a limiter, up to its deadline.
struct Slack {
  TimeRange range;
  ZoneId zone = kNone<ZoneId>;
  const Rhythm* rhythm = nullptr;  // It may be only in doubt, and no cap.
  Time last_end = kNoTime;         // Of the pause one period before, if there is one.
  bool ends_late = false;          // Its timer overslept.

  bool is_cap() const { return rhythm->is_cap(); }
};

// Any thread may call. The first question about a thread takes one pass over its waits.
class Caps {
 public:
  Caps(const Trace& trace, Cadence cadence);

  const Cadence& cadence() const { return cadence_; }
  // False once a symbol has been found since, as its name may show that some work is a limiter's spin.
  bool IsCurrent() const;

  // Those that overlap a segment of a path, in order.
  std::span<const Slack> SlackIn(const PathSegment& segment) const;
  bool IsPacers(const PathSegment& segment) const;
  // How much of it is a cap.
  Duration TimeIn(const PathSegment& segment) const;
  // Whether it is a limiter's sleep that went on past its deadline.
  bool EndsLate(const PathSegment& segment) const;

  const std::vector<Slack>& SlackOf(ThreadId thread) const { return Of(thread).slack; }
  // Those of its limiters, and of the sleeps that may be one.
  const std::vector<Rhythm>& RhythmsOf(ThreadId thread) const { return Of(thread).rhythms; }

 private:
  struct Limiters {
    std::once_flag found;
    std::vector<Rhythm> rhythms;
    std::vector<Slack> slack;  // Sorted and disjoint.
  };
  const Limiters& Of(ThreadId thread) const;
  void Find(ThreadId thread, Limiters& limiters) const;

  const Trace& trace_;
  Cadence cadence_;
  uint64_t symbols_version_;
  mutable std::vector<Limiters> threads_;
};

}  // namespace stallscope
