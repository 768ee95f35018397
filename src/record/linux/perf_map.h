// /tmp/perf-PID.map, to which a process that generates code appends "START SIZE NAME" for each function
// (tools/perf/Documentation/jit-interface.txt).
#pragma once

#include <sys/types.h>

#include <map>

#include "formats/elf/functions.h"

namespace stallscope::record {

class PerfMap {
 public:
  using Function = elf::Functions::Function;  // With its address as the offset.

  explicit PerfMap(int32_t pid);

  // Reads the lines that are new. Gives the addresses of the functions whose place another has taken.
  std::vector<uint64_t> ReadOn();
  const Function* At(uint64_t address) const;
  bool empty() const { return functions_.empty(); }

 private:
  void Add(std::string_view line, std::vector<uint64_t>& replaced);

  std::vector<std::string> paths_;
  std::optional<uid_t> owner_;
  time_t earliest_ = 0;  // An older file is that of another process that had the number.
  uint64_t read_ = 0;
  std::map<uint64_t, Function> functions_;  // Disjoint.
};

}  // namespace stallscope::record
