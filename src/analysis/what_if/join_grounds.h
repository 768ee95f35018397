// What all the turns of a loop show of whether one thread waits for the work that it hands to another.
#pragma once

#include "analysis/what_if/presumed_joins.h"

namespace stallscope {

// It takes one pass over the waits of each thread that it is asked about.
class JoinGrounds {
 public:
  JoinGrounds(const Trace& trace, const Cadence& cadence) : trace_(trace), cadence_(cadence) {}

  Grounds Of(ThreadId waiter, ThreadId helper);

 private:
  // By who woke the thread: from each such wake-up until it next waits for a thread.
  using Tasks = std::map<ThreadId, std::vector<TimeRange>>;

  const std::vector<TimeRange>& TasksOf(ThreadId thread, ThreadId giver);
  Duration RunningTime(ThreadId thread, TimeRange range) const;
  bool WentOnDuring(TimeRange task) const;
  Grounds Find(ThreadId waiter, ThreadId helper);

  const Trace& trace_;
  const Cadence& cadence_;
  std::map<ThreadId, Tasks> tasks_;
  std::map<std::pair<ThreadId, ThreadId>, Grounds> found_;
};

}  // namespace stallscope
