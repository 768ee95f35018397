// Makes events of what the BPF programs capture. Only addresses are kept of a stack's copy.
#pragma once

#include <deque>

#include "record/linux/capture_ring.h"
#include "record/linux/perf_records.h"
#include "record/linux/probes/probed_calls.h"

namespace stallscope::record {

class Captures {
 public:
  Captures(TaskTable& tasks, KernelSymbols& kernel_symbols, KernelNumbers& numbers)
      : tasks_(tasks), kernel_symbols_(kernel_symbols), numbers_(numbers) {}

  void Open(std::unique_ptr<CaptureRing> ring) { ring_ = std::move(ring); }
  bool is_open() const { return ring_ != nullptr; }

  // Readable when `Fetch` should not wait for the next round.
  int bell() const { return ring_ ? ring_->bell() : -1; }
  // Learns the kernel's numbers of new tasks and the callers of probed functions at once, and holds the rest.
  void Fetch();
  // Appends the events from before `horizon`. `perf` is kept in step, since it tells what was mapped when.
  void Release(Time horizon, PerfRecords& perf, std::vector<tracedat::OwnRecord>& records);

  ProbedCalls calls;

 private:
  void ReadStack(Bytes bytes, std::vector<tracedat::OwnRecord>& records);

  TaskTable& tasks_;
  KernelSymbols& kernel_symbols_;
  KernelNumbers& numbers_;
  std::unique_ptr<CaptureRing> ring_;
  std::deque<CaptureRing::Capture> held_;
  uint32_t lost_ = 0;
  Time last_ = 0;
};

}  // namespace stallscope::record
