#pragma once

#include "model/trace.h"

namespace stallscope::exporting {

// The numbers that threads and processes go by. One that has none of its own, as when a JSON file names it by
// a text, gets one that nobody has. kUnknownId is for kNone.
class Numbers {
 public:
  explicit Numbers(const Trace& trace) : trace_(trace) {
    for (const Thread& thread : trace.threads) highest_ = std::max<int64_t>(highest_, thread.tid);
    for (const Process& process : trace.processes) highest_ = std::max<int64_t>(highest_, process.pid);
    // With no room above, the middle is the least likely to be taken.
    if (highest_ > INT32_MAX / 2) highest_ = INT32_MAX / 2;
  }

  int64_t Of(ThreadId thread) const { return Choose(trace_.TidOf(thread), Index(thread), 0); }
  int64_t Of(ProcessId process) const {
    return Choose(trace_.PidOf(process), Index(process), trace_.threads.size());
  }
  // Perfetto and Chrome want a pid, so a thread whose process is not known has 0.
  int64_t PidOf(ThreadId thread) const {
    return std::max<int64_t>(Of(trace_.ProcessOf(thread, kMaxTime)), 0);
  }
  int64_t FirstUnused() const {
    return highest_ + std::ssize(trace_.threads) + std::ssize(trace_.processes) + 1;
  }

 private:
  int64_t Choose(int32_t own, uint32_t row, size_t skipped) const {
    return own > 0 || row == 0 || row == UINT32_MAX ? own : highest_ + static_cast<int64_t>(skipped) + row;
  }

  const Trace& trace_;
  int64_t highest_ = 0;
};

}  // namespace stallscope::exporting
