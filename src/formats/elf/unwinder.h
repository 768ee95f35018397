// Walks an x86-64 thread's stack from its registers and a copy of its top. libdw reads the rules for each
// place in code, once; a frame then costs a lookup and a few loads.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <vector>

#include "base/bytes.h"

namespace stallscope::elf {

class CallFrames;
class File;

struct UserState {
  std::array<uint64_t, 17> registers{};  // In DWARF's order: ax, dx, cx, bx, si, di, bp, sp, r8 to r15, ip.
  uint64_t stack_address = 0;            // Of the first byte of `stack`.
  Bytes stack;
};

enum class CodeKind : uint8_t {
  kFile,
  kGenerated,
  kDisplaced,  // An instruction that the kernel has copied for a probe. Nothing tells where it is from.
};
// By the name that /proc or perf gives it.
CodeKind KindOfMapping(std::string_view path);

// The code of one process.
class AddressSpace {
 public:
  struct Code {
    CallFrames* frames = nullptr;  // Null for generated code, and for a file that cannot be read.
    uint64_t file_offset = 0;
    CodeKind kind = CodeKind::kFile;
  };

  virtual ~AddressSpace() = default;
  virtual std::optional<Code> CodeAt(uint64_t address) = 0;        // Nothing where none is mapped.
  virtual std::unique_ptr<File> OpenFileAt(uint64_t address) = 0;  // Null if it is gone.
};

// Appends the frames, innermost first, until `stack` holds 255. All but the first lie in mapped code. A call
// can be its function's last instruction, so a caller is given as the last byte of its call. False if the
// outermost frame was not reached.
bool Unwind(const UserState& state, AddressSpace& space, std::vector<uint64_t>& stack);

}  // namespace stallscope::elf
