// What sets a thread going. One that others do not pace keeps its own time, whatever the frames do.
#pragma once

#include <unordered_map>

#include "model/trace.h"

namespace stallscope {

enum class Pace : uint8_t {
  kByOthers,
  kIdle,  // It spends most of its time waiting for a timer or a device.
  kBusy,  // It hardly ever waits for a thread, the GPU or the display.
};

class Paces {
 public:
  explicit Paces(const Trace& trace) : trace_(trace) {}

  Pace Of(ThreadId thread);

 private:
  const Trace& trace_;
  std::unordered_map<ThreadId, Pace> known_;
};

}  // namespace stallscope
