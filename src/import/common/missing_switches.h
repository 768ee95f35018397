// Where a switch names another thread as leaving than the one before it put in, switches are missing. Other
// events show who had the CPU meanwhile, so that only the time from the last sign of one thread to the first
// of the next stays unknown. The cost is a pass over the switches and samples, and little more.
#pragma once

#include <span>

#include "model/trace.h"

namespace stallscope {

// The thread with this number had a CPU at that time.
struct SeenRunning {
  Time ts;
  int32_t tid;
};

// Follows who logs the events of one CPU's stream, and keeps each change that the stream's switches do not
// explain.
class AuthorWatch {
 public:
  explicit AuthorWatch(std::vector<SeenRunning>& seen) : seen_(seen), kept_(seen.size()) {}

  // For each event, a switch too. `before` is the time of the one before it.
  void OnEvent(int32_t tid, Time before, Time ts) {
    if (tid != running_ && has_switches_) [[unlikely]] {
      seen_.push_back({before, running_});
      seen_.push_back({ts, running_ = tid});
    }
  }
  void OnSwitch(int32_t prev_tid, int32_t next_tid) {
    if (seen_.size() != kept_) [[unlikely]] {
      if (prev_tid == switched_in_) seen_.resize(kept_);
      kept_ = seen_.size();
    }
    running_ = switched_in_ = next_tid;
    has_switches_ = true;
  }

 private:
  std::vector<SeenRunning>& seen_;
  size_t kept_;
  int32_t running_ = kUnknownId;
  int32_t switched_in_ = kUnknownId;
  bool has_switches_ = false;
};

// The thread was running, on whichever CPU.
struct SignOfLife {
  ThreadId thread;
  Time ts;

  auto operator<=>(const SignOfLife&) const = default;
};

class TaskRegistry;

// Adds the inferred rows to a CPU's switches, from what an AuthorWatch saw and from the trace's samples.
void InferMissingSwitches(const Trace& trace, const TaskRegistry& tasks, std::span<const SeenRunning> seen,
                          Cpu& cpu);

// Later, with the threads' indexes and zones: moves those rows closer together, by events that name no CPU.
// These are zones, marks, presents and `signs`.
void NarrowMissingSwitches(std::vector<SignOfLife> signs, Trace& trace);

// Last: the problem "broken_switches".
void ReportMissingSwitches(Trace& trace);

}  // namespace stallscope
