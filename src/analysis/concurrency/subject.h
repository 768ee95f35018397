// What the concurrency views can be about. Many Linux traces do not say which process a thread belongs to, so
// besides processes there are all such threads together, and each of them alone.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "analysis/basics/task_labels.h"

namespace stallscope::concurrency {

struct Subject {
  ProcessId process = kNone<ProcessId>;
  bool is_lone_thread = false;
  std::string key;  // Names it in saved state, the same in every release.
  std::string label;
  std::vector<ThreadId> threads;  // Sorted.
  Duration cpu_time = 0;
  Duration gpu_time = 0;
  size_t samples = 0;
  bool has_zones = false;
  bool in_kernel = false;

  bool Has(ThreadId thread) const { return std::ranges::binary_search(threads, thread); }
  bool Owns(const GpuJob& job) const {
    return process == kNone<ProcessId> ? Has(job.thread) : job.process == process;
  }
};

// Programs first, then the kernel's processes, then lone threads; in each part the busiest first.
std::vector<Subject> ListSubjects(const Trace& trace);

// What the recorder launched or attached to; else the busiest with zones; else the first. There is at least
// one.
size_t LikeliestSubject(const Trace& trace, const std::vector<Subject>& subjects);

// "thread:1234", with "#2" for the second thread to have that number.
std::string ThreadKey(const Trace& trace, ThreadId thread);

}  // namespace stallscope::concurrency
