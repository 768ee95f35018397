// Follows /tmp/perf-PID.map, in which a process names the code that it generates.
#pragma once

#include <sys/types.h>

#include "formats/perf/jit_map.h"

namespace stallscope::record {

class PerfMap {
 public:
  using Function = perf::JitMap::Function;

  explicit PerfMap(int32_t pid);

  // Reads the lines that are new. Gives the addresses of the functions whose place another has taken.
  std::vector<uint64_t> ReadOn();
  const Function* At(uint64_t address) const { return functions_.At(address); }
  bool empty() const { return functions_.empty(); }

 private:
  std::vector<std::string> paths_;
  std::optional<uid_t> owner_;
  time_t earliest_ = 0;  // An older file is that of another process that had the number.
  uint64_t read_ = 0;
  perf::JitMap functions_;
};

}  // namespace stallscope::record
