// Finds where an x86-64 function is left. Probing those places times a call without touching its return
// address, which exceptions and Go's stacks depend on.
#pragma once

#include <vector>

#include "base/bytes.h"

namespace stallscope::record {

// Places are offsets in the function.
struct FunctionExits {
  std::vector<uint32_t> returns;
  std::vector<uint32_t> jumps_to_entry;  // A loop's, or Go's after it has grown a stack.
  std::vector<int64_t> targets_outside;  // The code there may return for it.
  bool has_others = false;               // It goes on where it cannot be followed.
};

// Follows jumps from the entry, so that data between instructions is never taken for one.
FunctionExits FindExits(Bytes code);

// Where the direct calls of `target` end. It is reckoned from the start of `code`, and may lie outside.
std::vector<uint64_t> FindCallsOf(int64_t target, Bytes code);
// Whether a call could end with the last of these bytes.
bool EndsWithCall(Bytes code);
// Some kernels misread an AVX instruction as a jump, and would run it as one.
bool IsSafeToProbe(Bytes instruction);
// How many bytes of such instructions `code` starts with. None of them jumps or moves the stack.
size_t UnsafeStartOf(Bytes code);
// The kernel does these itself. Any other costs a second trap.
bool IsEmulated(Bytes instruction);

}  // namespace stallscope::record
