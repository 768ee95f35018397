// The factors of a what-if, by what they apply to.
#pragma once

#include <map>

#include "analysis/what_if/what_if.h"

namespace stallscope {

class Scaling {
 public:
  explicit Scaling(const Trace& trace) : trace_(trace) {}

  Status Add(const Scale& scale);

  // Of the zones that the thread is in just before `ts`, all multiplied.
  double OfZonesAt(ThreadId thread, Time ts) const;
  double OfWorkAt(ThreadId thread, Time ts) const;
  double Of(const GpuJob& job) const;

 private:
  const Trace& trace_;
  std::map<StringId, double> zones_;
  std::map<StringId, double> labels_;
  std::map<GpuQueueId, double> queues_;
  std::map<ThreadId, double> threads_;
};

}  // namespace stallscope
