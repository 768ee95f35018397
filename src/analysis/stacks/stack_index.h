// Every sample and every wait of a trace, tied to a node of one tree: a process, then places in code. It is
// built once, holds no names of functions, and makes a profile a matter of adding up numbers.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "model/found_symbols.h"

namespace stallscope::stacks {

struct StackIndex {
  // Without an image, `code.offset` is the address. With a label, it is no code: a process, or a state.
  struct Site {
    CodeSite code;
    std::string label;
  };
  // A parent comes before its children. Node 0 is the root.
  struct Node {
    uint32_t parent = 0;
    uint32_t site = 0;
    ProcessId process = kNone<ProcessId>;
  };
  // A stretch off the CPU: blocked until `runnable`, then ready.
  struct Absence {
    TimeRange range;
    Time runnable;
    uint32_t stack;  // 0 if none was recorded.
    uint32_t blocked;
    uint32_t ready;
  };

  uint32_t NodeOf(ProcessId process) const {
    return process == kNone<ProcessId> ? process_nodes.back() : process_nodes[Index(process)];
  }
  // Those with samples or waits, the most sampled first.
  std::pair<std::vector<ProcessId>, std::vector<ThreadId>> Tasks() const;
  // All that a debug file could name, the starts of threads and interrupts included.
  std::vector<CodeSite> CodeSites() const;

  std::shared_ptr<const Trace> trace;
  std::vector<Site> sites;
  std::vector<Node> nodes;
  std::vector<uint32_t> process_nodes;  // With one more, for an unknown process.
  std::vector<uint32_t> sample_nodes;   // Beside Trace::samples; 0 where the CPU was idle.
  // By thread, in time order. Empty if no stack was taken at a switch.
  std::vector<std::vector<Absence>> absences;
  Duration sample_period = 0;  // Measured; 0 if no CPU has two samples.
};

// From one sample of a busy CPU to the next; 0 if no CPU has two.
Duration MeasureSamplePeriod(const Trace& trace);

// Scripts take a process's number from the end of "NAME (PID)", so for them it is there even without a name.
enum class ProcessNames : uint8_t { kForScripts, kForPeople };

// Null if `progress` gave false.
std::shared_ptr<const StackIndex> IndexStacks(
    std::shared_ptr<const Trace> trace,
    const std::function<bool(double)>& progress = [](double) { return true; },
    ProcessNames names = ProcessNames::kForScripts);

}  // namespace stallscope::stacks
