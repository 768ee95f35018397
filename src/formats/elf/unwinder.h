// Walks an x86-64 thread's stack from its registers and a copy of its top. libdw reads the rules for each
// place in code, once; a frame then costs a lookup and a few loads.
#pragma once

#include <array>
#include <functional>
#include <optional>
#include <vector>

#include "base/bytes.h"

namespace stallscope::elf {

class CallFrames;

struct UserState {
  std::array<uint64_t, 17> registers{};  // In DWARF's order: ax, dx, cx, bx, si, di, bp, sp, r8 to r15, ip.
  uint64_t stack_address = 0;            // Of the first byte of `stack`.
  Bytes stack;
};

struct Code {
  CallFrames* frames = nullptr;  // Null for generated code, and for a file that cannot be read.
  uint64_t file_offset = 0;
};
// Nothing where the process has no code mapped.
using CodeFinder = std::function<std::optional<Code>(uint64_t address)>;

// Appends the frames, innermost first, and only addresses in mapped code. A call can be its function's last
// instruction, so a caller is given as the last byte of its call. False if the outermost frame was not
// reached.
bool Unwind(const UserState& state, const CodeFinder& code_at, std::vector<uint64_t>& stack);

}  // namespace stallscope::elf
