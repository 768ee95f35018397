#include "analysis/basics/target.h"

namespace stallscope {

std::set<ProcessId> ProcessesOfTarget(const Trace& trace) {
  if (trace.info.target_pid == kUnknownId) return {};
  std::multimap<int32_t, ProcessId> children;
  std::vector<ProcessId> waiting;
  for (const Process& process : trace.processes) {
    children.emplace(process.parent_pid, trace.processes.IdOf(process));
    if (process.pid == trace.info.target_pid) waiting.push_back(trace.processes.IdOf(process));
  }
  std::set<ProcessId> found;
  while (!waiting.empty()) {
    const Process& parent = trace.processes[waiting.back()];
    found.insert(waiting.back());
    waiting.pop_back();
    // Those that began earlier are the children of another that had its number.
    auto [child, end] = children.equal_range(parent.pid);
    while (child != end) {
      const bool is_own = trace.processes[child->second].start >= parent.start;
      if (is_own) waiting.push_back(child->second);
      child = is_own ? children.erase(child) : std::next(child);
    }
  }
  return found;
}

}  // namespace stallscope
