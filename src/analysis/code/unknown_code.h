// Code that no module of the trace holds, as what a runtime or a driver generates.
#pragma once

#include <string_view>

#include "model/trace.h"

namespace stallscope::code {

// A chain has a routine of this name, which is nobody's, where user space's innermost code is unknown.
inline constexpr std::string_view kUnknownCodeName = "[unknown code]";

// The kernel's code is known for the kernel's even without its modules.
inline bool IsKernelAddress(const Trace& trace, uint64_t address) {
  return (address >> (trace.info.pointer_size == 4 ? 31 : 63)) != 0;
}

}  // namespace stallscope::code
