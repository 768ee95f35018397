// What running time went to, where a stack shows that it was not the program's ordinary work.
#pragma once

#include "analysis/code/stack_reader.h"

namespace stallscope::code {

enum class Use : uint8_t {
  kWork,
  kYielding,  // Giving the core away, or a lock that spins.
  kAsking,    // A call that tells whether something is done, and does not wait.
  kMemory,    // Page faults, reclaim, and mapping or unmapping pages.
  kShader,    // A shader's or a pipeline's compiler.
  kKernel,    // Any other work in the kernel.
};
constexpr size_t kUses = 6;

Use UseOf(const CallChain& chain);

// Of a call's or a zone's name.
bool Yields(std::string_view name);
bool CompilesShaders(std::string_view name);
bool CallsCudaOrHip(std::string_view name);

}  // namespace stallscope::code
