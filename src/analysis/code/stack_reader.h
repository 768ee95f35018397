// A stack as a list of functions, each with its owner. It reads each stack and names each address only once.
#pragma once

#include <deque>
#include <map>
#include <mutex>
#include <string>
#include <tuple>
#include <vector>

#include "analysis/code/owner.h"
#include "base/key_map.h"
#include "model/found_symbols.h"

namespace stallscope::code {

// There is one for each function, so their addresses tell them apart.
struct Routine {
  std::string name;  // Without a symbol, "libfoo.so+0x1a0".
  std::string module;
  Owner owner = Owner::kNobody;
  bool is_named = false;
  uint32_t line = 0;  // Where the module is a script: the function's first.
};

struct CallChain {
  std::vector<const Routine*> calls;  // Outermost first. Of code that is nobody's, only the innermost.
  bool is_cut_short = false;          // Its outer calls are missing.
};

// Any thread may call. What it gives lasts as long as it does.
class StackReader {
 public:
  explicit StackReader(const Trace& trace) : trace_(trace) {}

  const CallChain& Read(const StackWalk& walk) const { return Read(walk.thread, walk.ts, walk.stack, 0); }
  const CallChain& Read(const Sample& sample) const {
    return Read(sample.thread, sample.ts, sample.stack, sample.stack == kNone<StackId> ? sample.address : 0);
  }

  // Of the stacks read so far. A debug file might name them.
  std::vector<CodeSite> UnnamedSites() const;

 private:
  struct Known {
    TimeRange holds = kAllTime;  // While its modules stay where they are.
    CallChain chain;
    const Known* other = nullptr;  // Of the same stack, at another time.
  };

  // The last that was read, by process and by a stack or an address.
  struct Latest {
    const Known*& Of(ProcessId process, uint64_t key);

    KeyMap numbers;
    std::vector<const Known*> known;
  };

  const CallChain& Read(ThreadId thread, Time ts, StackId stack, uint64_t lone_address) const;
  void AddCaller(ProcessId process, Time ts, uint64_t address, Known& known) const;
  Routine Name(ProcessId process, const CodeSite& site) const;

  const Trace& trace_;
  mutable std::mutex mutex_;
  mutable Latest of_stacks_;
  mutable Latest of_lone_addresses_;
  mutable std::deque<Known> chains_;
  mutable std::map<std::tuple<const Image*, uint64_t, bool>, const Routine*> by_site_;
  mutable std::map<std::tuple<std::string, std::string, Owner, uint32_t>, Routine> routines_;
};

}  // namespace stallscope::code
