// What sets a thread going. One that others do not pace keeps its own time, whatever the frames do.
#pragma once

#include <atomic>

#include "model/trace.h"

namespace stallscope {

enum class Pace : uint8_t {
  kNotLookedAt,
  kByOthers,
  kIdle,  // It spends most of its time waiting for a timer or a device.
  kBusy,  // It hardly ever waits for a thread, the GPU or the display.
};

class Paces {
 public:
  explicit Paces(const Trace& trace) : trace_(trace), known_(trace.threads.size()) {}

  // Any thread may call.
  Pace Of(ThreadId thread) const;

 private:
  const Trace& trace_;
  mutable std::vector<std::atomic<Pace>> known_;
};

}  // namespace stallscope
