// The records of the helper's perf events (perf_event_open(2)), put in time order across CPUs.
#pragma once

#include <deque>

#include "formats/tracedat/own_events.h"
#include "record/linux/protocol.h"
#include "record/linux/task_table.h"

namespace stallscope::record {

struct TaskChange {
  enum class Kind : uint8_t { kFork, kExit, kName, kExec, kMap };
  Time ts = 0;
  Kind kind = Kind::kFork;
  int32_t pid = 0;
  int32_t tid = 0;
  int32_t parent_pid = 0;
  int32_t parent_tid = 0;
  std::string name;
  Mapping mapping;
};

class PerfRecords {
 public:
  PerfRecords(TaskTable& tasks, KernelSymbols& kernel_symbols)
      : tasks_(tasks), kernel_symbols_(kernel_symbols) {}

  void AddSource(uint64_t id, StackSource source) { sources_[id] = source; }
  void Add(uint32_t cpu, Bytes records);
  // Brings the task table up to `horizon`, and appends the stacks and losses from before it.
  void Release(Time horizon, std::vector<tracedat::OwnRecord>& records);
  // Those before `horizon` that were not taken yet, in time order, for whoever cannot wait for the task
  // table.
  std::vector<TaskChange> TakeNews(Time horizon);

 private:
  struct Held {
    Time ts;
    uint32_t cpu;
    uint32_t type;
    uint16_t flags;
    std::string body;
  };

  tracedat::OwnRecord ReadStack(const Held& held);
  static std::optional<TaskChange> ReadChange(const Held& held);
  void Apply(TaskChange change);

  TaskTable& tasks_;
  KernelSymbols& kernel_symbols_;
  std::unordered_map<uint64_t, StackSource> sources_;
  std::deque<Held> held_;
  bool is_sorted_ = true;
  std::vector<TaskChange> news_;
};

}  // namespace stallscope::record
