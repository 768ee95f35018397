// The text of a perf-PID.map, to which a process that generates code appends "START SIZE NAME" for each
// function (tools/perf/Documentation/jit-interface.txt).
#pragma once

#include <map>

#include "formats/elf/functions.h"

namespace stallscope::perf {

class JitMap {
 public:
  using Function = elf::Functions::Function;  // With its address as the offset.

  // Gives the addresses of the functions whose place another has taken.
  std::vector<uint64_t> Read(std::string_view lines);
  const Function* At(uint64_t address) const;
  bool empty() const { return functions_.empty(); }

 private:
  void Add(std::string_view line, std::vector<uint64_t>& replaced);

  std::map<uint64_t, Function> functions_;  // Disjoint.
};

}  // namespace stallscope::perf
