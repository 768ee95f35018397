#include "formats/elf/unwinder.h"

#include <algorithm>
#include <utility>

#include "formats/elf/call_frames.h"

namespace stallscope::elf {
namespace {

enum class End : uint8_t { kOutermost, kOutOfCopy, kLost };

struct Frame {
  Registers registers;
  bool is_interrupted = true;  // Its ip is the next instruction to run, and not a return address.

  uint64_t place() const { return registers.values[kIp] - (is_interrupted ? 0 : 1); }
};

class Walk {
 public:
  Walk(const UserState& state, const CodeFinder& code_at, std::vector<uint64_t>& stack)
      : memory_{state.stack_address, state.stack}, code_at_(code_at), stack_(stack) {}

  End From(Frame frame) {
    while (stack_.size() < kMostFrames) {
      const std::optional<Code> code = code_at_(frame.place());
      if (!code) return End::kLost;
      const FrameRule* rule = code->frames != nullptr ? code->frames->RuleAt(code->file_offset) : nullptr;
      // A signal handler returns to the first byte of its trampoline, which nothing called.
      stack_.push_back(rule != nullptr && rule->is_signal && code_at_(frame.registers.values[kIp])
                           ? frame.registers.values[kIp]
                           : frame.place());
      if (rule != nullptr && rule->is_outermost) return End::kOutermost;
      if (rule == nullptr && frame.is_interrupted && !std::exchange(has_guessed_, true)) {
        if (const std::optional<End> end = FromFunctionWithoutFrame(frame)) return *end;
      }
      const bool is_go = code->frames != nullptr && code->frames->is_go();
      if (rule == nullptr && is_go && frame.registers.Get(kBp) == 0) return End::kOutermost;
      const uint64_t sp = frame.registers.values[kSp];
      if (!Apply(rule != nullptr ? *rule : FramePointerRule(), memory_, frame.registers))
        return rule != nullptr && memory_.was_exceeded ? End::kOutOfCopy : End::kLost;
      frame.is_interrupted = rule != nullptr && rule->is_signal;
      // Only a signal's handler may run on another stack. vfork keeps its return address in a register.
      if (!frame.is_interrupted && frame.registers.values[kSp] < sp) return End::kLost;
      if (frame.registers.values[kIp] == 0 && rule != nullptr)
        return IsInBlankPage(frame.registers.values[kSp] - 8) ? End::kOutOfCopy : End::kOutermost;
    }
    return End::kOutOfCopy;
  }

 private:
  static constexpr size_t kMostFrames =
      255;  // What a record holds, with the kernel's frames and less a mark.

  // Code without rules may not have set its frame pointer yet, or any more, or ever. Then the return address
  // is on top, or beneath the pushed pointer. That is believed only if the walk from there works out.
  std::optional<End> FromFunctionWithoutFrame(Frame frame) {
    uint64_t& sp = frame.registers.values[kSp];
    if (memory_.Word(sp) == frame.registers.Get(kBp)) sp += 8;
    frame.registers.values[kIp] = memory_.Word(sp).value_or(0);
    frame.is_interrupted = false;
    sp += 8;
    const size_t size = stack_.size();
    const End end = From(frame);
    if (end == End::kOutermost || (end == End::kOutOfCopy && stack_.size() > size + 4)) return end;
    stack_.resize(size);
    return std::nullopt;
  }

  // A page that could not be copied is all zeros, which does not say that the stack ends there.
  bool IsInBlankPage(uint64_t address) const {
    const uint64_t start = std::max(address & ~uint64_t{4095}, memory_.address);
    return std::ranges::all_of(Slice(memory_.bytes, start - memory_.address, 4096 - start % 4096),
                               [](uint8_t byte) { return byte == 0; });
  }

  StackMemory memory_;
  const CodeFinder& code_at_;
  std::vector<uint64_t>& stack_;
  bool has_guessed_ = false;
};

}  // namespace

bool Unwind(const UserState& state, const CodeFinder& code_at, std::vector<uint64_t>& stack) {
  return Walk(state, code_at, stack).From({{state.registers}}) == End::kOutermost;
}

}  // namespace stallscope::elf
