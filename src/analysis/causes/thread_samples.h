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
  // From one sample of a busy core to the next; 0 unless a steady timer took them.
  Duration period() const { return Indexed().period; }

 private:
  struct Lists {
    std::vector<std::vector<uint32_t>> samples;  // By thread, into Trace::samples.
    Duration period = 0;
  };
  const Lists& Indexed() const;

  const Trace& trace_;
  mutable std::once_flag indexed_;
  mutable Lists lists_;
};

}  // namespace stallscope
