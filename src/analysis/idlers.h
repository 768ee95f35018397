// Threads that spend most of their time waiting for a timer or a device, and so keep their own time.
#pragma once

#include <unordered_map>

#include "model/trace.h"

namespace stallscope {

class Idlers {
 public:
  explicit Idlers(const Trace& trace) : trace_(trace) {}

  bool Has(ThreadId thread);

 private:
  const Trace& trace_;
  std::unordered_map<ThreadId, bool> known_;
};

}  // namespace stallscope
