// Stacks, and the forks, names and mappings that give their addresses a meaning (perf_event_open(2)).
#pragma once

#include <linux/perf_event.h>
#include <poll.h>

#include <memory>

#include "record/helper/outbox.h"

namespace stallscope::record {

class PerfEvents {
 public:
  // Tasks are followed from here on. What cannot be opened is reported as missing.
  // `on_sample` is a BPF program that takes the samples which it can, or -1.
  PerfEvents(const Request& request, uint32_t cpus, int on_sample, Outbox& outbox);

  void StartStacks() const;
  void StopStacks() const;
  void Drain(Outbox& outbox) const;
  // If there is a target, these are readable as soon as a task is made or maps code.
  void AddTasksTo(std::vector<pollfd>& awaited) const;
  void DrainTasks(Outbox& outbox) const;

 private:
  struct Ring {
    uint32_t cpu;
    Descriptor event;
    std::shared_ptr<perf_event_mmap_page> memory;
  };

  // These give false, with errno set, if a CPU that is online refuses.
  bool AddRings(perf_event_attr attributes, size_t bytes, std::vector<Ring>& rings) const;
  bool AddStacks(perf_event_attr attributes, StackSource source, int program, Outbox& outbox);
  static void DrainRings(const std::vector<Ring>& rings, Outbox& outbox);

  uint32_t cpus_;
  std::vector<Ring> task_rings_;  // Apart, so that a flood of stacks cannot crowd them out.
  std::vector<Ring> stack_rings_;
  std::vector<Descriptor> stack_events_;
};

}  // namespace stallscope::record
