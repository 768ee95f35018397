// How to get a caller's registers at one place in code: a row of DWARF's table of call frame information.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "base/bytes.h"

namespace stallscope::elf {

// The numbers of the System V ABI for x86-64.
inline constexpr uint8_t kBp = 6;
inline constexpr uint8_t kSp = 7;
inline constexpr uint8_t kIp = 16;

struct Registers {
  std::array<uint64_t, kIp + 1> values{};
  uint32_t known = UINT32_MAX;  // A bit for each.

  std::optional<uint64_t> Get(uint64_t number) const {
    return number <= kIp && (known >> number & 1) != 0 ? std::optional(values[number]) : std::nullopt;
  }
};

struct StackMemory {
  uint64_t address = 0;
  Bytes bytes;
  bool was_exceeded = false;  // By the last read.

  std::optional<uint64_t> Word(uint64_t at) {
    was_exceeded = bytes.size() < 8 || at - address > bytes.size() - 8;
    return was_exceeded ? std::nullopt : std::optional(Load<uint64_t>(bytes.data() + (at - address)));
  }
};

struct FrameRule {
  // The frame's base is DWARF's CFA: the stack pointer before the call.
  enum class Do : uint8_t {
    kNumber,
    kRegister,  // Plus the number, like the next.
    kBase,
    kLoad,
    kAdd,
    kSubtract,
    kMultiply,
    kAnd,
    kShiftLeft,
    kAtLeast,
  };
  struct Step {
    Do what = Do::kNumber;
    uint8_t source = 0;
    uint64_t number = 0;
  };
  using Formula = std::vector<Step>;  // In postfix order. An empty one has no value.
  struct Saved {
    uint8_t number = 0;
    int32_t offset = 0;  // From the base, if there is no formula.
    Formula formula;
  };

  Formula base;
  std::vector<Saved> saved;
  uint32_t kept = 0;  // The registers that the caller still has.
  bool is_signal = false;
  bool is_outermost = false;
  bool is_go = false;
};

// Makes `registers` the caller's. False if its stack pointer or return address cannot be told.
bool Apply(const FrameRule& rule, StackMemory& memory, Registers& registers);

// For a function that began with `push %rbp; mov %rsp, %rbp`.
const FrameRule& FramePointerRule();

}  // namespace stallscope::elf
