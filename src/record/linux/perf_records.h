// The records of the helper's perf events (perf_event_open(2)), put in time order across CPUs.
#pragma once

#include "formats/tracedat/own_events.h"
#include "record/linux/protocol.h"
#include "record/linux/task_table.h"

namespace stallscope::record {

class PerfRecords {
 public:
  PerfRecords(TaskTable& tasks, KernelSymbols& kernel_symbols)
      : tasks_(tasks), kernel_symbols_(kernel_symbols) {}

  void AddSource(uint64_t id, StackSource source) { sources_[id] = source; }
  void Add(uint32_t cpu, Bytes records);
  // Brings the task table up to `horizon`, and appends the stacks and losses from before it.
  void Release(Time horizon, std::vector<tracedat::OwnRecord>& records);

 private:
  struct Held {
    Time ts;
    uint32_t cpu;
    uint32_t type;
    uint16_t flags;
    std::string body;
  };

  tracedat::OwnRecord ReadStack(const Held& held);
  void ReadTaskRecord(const Held& held);

  TaskTable& tasks_;
  KernelSymbols& kernel_symbols_;
  std::unordered_map<uint64_t, StackSource> sources_;
  std::vector<Held> held_;
};

}  // namespace stallscope::record
