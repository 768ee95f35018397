// A trace's samples by thread. Any thread may call.
#pragma once

#include <mutex>
#include <span>

#include "model/trace.h"

namespace stallscope {

class ThreadSamples {
 public:
  explicit ThreadSamples(const Trace& trace) : trace_(trace) {}

  // `ranges` are sorted and disjoint.
  std::vector<const Sample*> Within(ThreadId thread, std::span<const TimeRange> ranges) const;

 private:
  const Trace& trace_;
  mutable std::once_flag indexed_;
  mutable std::vector<std::vector<const Sample*>> by_thread_;
};

}  // namespace stallscope
