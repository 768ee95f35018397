// trace-cmd's own reader: the tests' independent source, and the benchmark's peer.
#pragma once

#include <vector>

// Debian 12's tracefs.h is not valid C++. trace-cmd.h includes it and needs nothing from it.
#define _TRACE_FS_H
extern "C" {
#include <trace-cmd.h>
}

namespace stallscope::testing {

// Calls `visit(formats, record)` for each event of the top instance, in time order. False if it is refused.
template <typename Visit>
bool VisitWithLibtracecmd(const char* path, Visit visit) {
  tracecmd_input* input = tracecmd_open(path, TRACECMD_FL_LOAD_NO_PLUGINS);
  if (input == nullptr) return false;
  tep_handle* formats = tracecmd_get_tep(input);
  const int cpus = tep_get_cpus(formats);
  std::vector<tep_record*> next(cpus);
  for (int cpu = 0; cpu < cpus; ++cpu) next[cpu] = tracecmd_read_data(input, cpu);
  while (true) {
    int earliest = -1;
    for (int cpu = 0; cpu < cpus; ++cpu) {
      if (next[cpu] != nullptr && (earliest < 0 || next[cpu]->ts < next[earliest]->ts)) earliest = cpu;
    }
    if (earliest < 0) break;
    visit(formats, next[earliest]);
    tracecmd_free_record(next[earliest]);
    next[earliest] = tracecmd_read_data(input, earliest);
  }
  tracecmd_close(input);
  return true;
}

}  // namespace stallscope::testing
