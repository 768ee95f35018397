// The factors of a what-if, by what they apply to.
#pragma once

#include <map>

#include "analysis/what_if/what_if.h"

namespace stallscope {

class Scaling {
 public:
  // It is asked only about times in `range`.
  Scaling(const Trace& trace, TimeRange range) : trace_(trace), range_(range) {}

  Status Add(const Scale& scale);

  // Of the zones that the thread is in just before `ts`, all multiplied.
  double OfZonesAt(ThreadId thread, Time ts) const;
  double OfWorkAt(ThreadId thread, Time ts) const;
  double Of(const GpuJob& job) const;

 private:
  struct Change {
    Time ts;
    double factor;  // From just after then.
  };
  std::vector<Change> FindChanges(ThreadId thread) const;

  const Trace& trace_;
  TimeRange range_;
  mutable std::map<ThreadId, std::vector<Change>> changes_;
  std::map<StringId, double> zones_;
  std::map<StringId, double> labels_;
  std::map<GpuQueueId, double> queues_;
  std::map<ThreadId, double> threads_;
};

}  // namespace stallscope
