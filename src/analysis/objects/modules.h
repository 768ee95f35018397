// The modules that were loaded, and what the graphics kernel's profiled functions cost.
#pragma once

#include <string_view>
#include <vector>

#include "model/objects.h"

namespace stallscope {

// Its texts are the trace's, and empty where that gives none.
struct Module {
  const Image* image = nullptr;
  std::string_view name;
  std::string_view version;
  std::string_view description;
  std::string_view company;
};

// In alphabetical order, whatever the case. The kernel's belong to the idle process.
std::vector<Module> ListModules(const Trace& trace, bool kernel_only);
const char* WhyNoModules(const Trace& trace);

struct FunctionTotal {
  uint32_t function = 0;
  uint64_t calls = 0;  // With the partial ones, which add no time.
  uint64_t partial = 0;
  Duration total = 0;  // With the calls inside, and with any time that the thread waited.
  Duration longest = 0;
};

// Of the calls that start in `range`, the most time first.
std::vector<FunctionTotal> TotalProfiledCalls(const Trace& trace, TimeRange range,
                                              std::optional<int64_t> tid = {});

}  // namespace stallscope
