// What a stack says about a wait: the system's functions that are known to block, and for what.
#pragma once

#include <optional>
#include <string>
#include <unordered_map>

#include "analysis/concurrency/state.h"
#include "model/trace.h"

namespace stallscope::concurrency {

struct BlockingCall {
  State state;
  uint64_t address;
  bool yields;  // The thread stays runnable.
};

// By the function's name, without its module.
std::optional<State> StateOfFunction(std::string_view name);

// In the kernel or the system's own libraries. An address in no known image is not.
bool IsSystemCode(const Trace& trace, ProcessId process, uint64_t address, Time at);

// Remembers its answers, so one serves one process, on one thread.
class BlockingCalls {
 public:
  explicit BlockingCalls(const Trace& trace) : trace_(trace) {}

  std::optional<BlockingCall> Find(ProcessId process, StackId stack, Time at);

 private:
  std::optional<BlockingCall> OfFrame(ProcessId process, uint64_t address, Time at);

  const Trace& trace_;
  std::unordered_map<uint64_t, std::optional<BlockingCall>> by_address_;
  std::unordered_map<StackId, std::optional<BlockingCall>> by_stack_;
};

}  // namespace stallscope::concurrency
