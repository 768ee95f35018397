#include "formats/elf/frame_rule.h"

namespace stallscope::elf {
namespace {

using Do = FrameRule::Do;

uint64_t Combine(Do what, uint64_t left, uint64_t right) {
  switch (what) {
    case Do::kAdd:
      return left + right;
    case Do::kSubtract:
      return left - right;
    case Do::kMultiply:
      return left * right;
    case Do::kAnd:
      return left & right;
    case Do::kShiftLeft:
      return right < 64 ? left << right : 0;
    default:
      return static_cast<int64_t>(left) >= static_cast<int64_t>(right) ? 1 : 0;
  }
}

std::optional<uint64_t> Evaluate(const FrameRule::Formula& formula, const Registers& registers, uint64_t base,
                                 StackMemory& memory) {
  std::array<uint64_t, 8> values{};
  size_t count = 0;
  for (const auto& [what, source, number] : formula) {
    std::optional<uint64_t> value;
    if (what == Do::kNumber || what == Do::kBase) {
      value = number + (what == Do::kBase ? base : 0);
    } else if (what == Do::kRegister) {
      if (registers.Get(source)) value = registers.values[source] + number;
    } else if (what == Do::kLoad) {
      if (count >= 1) value = memory.Word(values[--count]);
    } else if (count >= 2) {
      count -= 2;
      value = Combine(what, values[count], values[count + 1]);
    }
    if (!value || count == values.size()) return std::nullopt;
    values[count++] = *value;
  }
  return count > 0 ? std::optional(values[count - 1]) : std::nullopt;
}

}  // namespace

bool Apply(const FrameRule& rule, StackMemory& memory, Registers& registers) {
  memory.was_exceeded = false;
  const std::optional<uint64_t> base = Evaluate(rule.base, registers, 0, memory);
  if (!base) return false;
  const Registers callee = registers;
  registers.values[kSp] = *base;
  registers.known = (callee.known & rule.kept) | 1U << kSp;
  for (const auto& [number, offset, formula] : rule.saved) {
    std::optional<uint64_t> value;
    if (!formula.empty()) {
      value = Evaluate(formula, callee, *base, memory);
    } else if (number != kIp && *base + offset < callee.values[kSp] && !memory.Word(*base + offset)) {
      value = callee.Get(number);  // An epilogue has popped it, which compilers do not note in the rules.
    } else {
      value = memory.Word(*base + offset);
    }
    registers.values[number] = value.value_or(0);
    registers.known = (registers.known & ~(1U << number)) | uint32_t{value.has_value()} << number;
  }
  return registers.Get(kIp) && registers.Get(kSp);
}

const FrameRule& FramePointerRule() {
  static const FrameRule rule{{{Do::kRegister, kBp, 16}}, {{kBp, -16, {}}, {kIp, -8, {}}}};
  return rule;
}

}  // namespace stallscope::elf
