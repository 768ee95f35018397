#pragma once

#include <map>
#include <string>

#include "analysis/causes/command_account.h"

namespace stallscope {

// The share of the first screen's "Critical path by process", or by program, that a process is counted in.
struct ShareOfPath {
  std::string name;
  size_t place = 0;  // Among the shares. The small ones have one place together, after the others.
};

// Of each process on the path.
std::map<ProcessId, ShareOfPath> SharesOfPath(const Trace& trace, const CommandAccount& command);

}  // namespace stallscope
