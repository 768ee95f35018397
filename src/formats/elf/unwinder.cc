#include "formats/elf/unwinder.h"

#include <algorithm>
#include <utility>

#include "formats/elf/call_frames.h"

namespace stallscope::elf {
namespace {

using Code = AddressSpace::Code;

enum class End : uint8_t { kOutermost, kOutOfRoom, kLost };

struct Frame {
  Registers registers;
  bool is_interrupted = true;  // Its ip is the next instruction to run, and not a return address.
  bool is_sure = false;        // It was found by the rule at a call, with no guess on the way.

  uint64_t ip() const { return registers.values[kIp]; }
  uint64_t sp() const { return registers.values[kSp]; }
  uint64_t place() const { return ip() - (is_interrupted ? 0 : 1); }
};

const FrameRule* RuleOf(const Code& code) {
  return code.frames != nullptr ? code.frames->RuleAt(code.file_offset) : nullptr;
}

// Whether Go's frame pointer is where this frame would keep it, if it has room for one.
bool HasGoFramePointer(const FrameRule& rule, const Frame& frame) {
  const uint64_t size = rule.base.empty() ? 0 : rule.base.front().number;
  const uint64_t pointer = frame.sp() + size - 16;
  return size <= 8 || frame.registers.Get(kBp).value_or(pointer) == pointer;
}

class Walk {
 public:
  Walk(const UserState& state, AddressSpace& space, std::vector<uint64_t>& stack)
      : memory_{state.stack_address, state.stack}, space_(space), stack_(stack) {}

  End From(Frame frame) {
    while (stack_.size() < kMostFrames) {
      const std::optional<Code> code = CodeOf(frame);
      if (!code) return End::kLost;
      if (IsEnteredByReturning(frame, *code)) {
        if (frame.is_sure) stack_.push_back(frame.ip());
        return frame.is_sure ? End::kOutermost : End::kLost;
      }
      const FrameRule* rule = RuleOf(*code);
      const bool is_go = rule != nullptr ? rule->is_go : code->frames != nullptr && code->frames->is_go();
      // Go starts each of its stacks with no frame pointer.
      const bool is_first_of_go = is_go && !frame.is_interrupted && frame.registers.Get(kBp) == 0;
      // Its rules do not say where its runtime changes stacks, and what lies beyond is stale.
      if (is_go && rule != nullptr && !is_first_of_go && !frame.is_interrupted &&
          !HasGoFramePointer(*rule, frame))
        return End::kLost;
      // A signal handler returns to the first byte of its trampoline, which nothing called.
      stack_.push_back(rule != nullptr && rule->is_signal && space_.CodeAt(frame.ip()) ? frame.ip()
                                                                                       : frame.place());
      if (is_first_of_go || (rule != nullptr && rule->is_outermost)) return End::kOutermost;
      // A file that cannot be read is likely to keep no frame pointers, and nothing could check a guess.
      if (code->frames == nullptr && code->kind == CodeKind::kFile) return End::kLost;
      if (const std::optional<End> end =
              rule != nullptr ? StepByRule(*rule, frame) : StepWithoutRule(*code, frame))
        return *end;
    }
    return End::kOutOfRoom;
  }

 private:
  // What a record holds, with the kernel's frames and less the mark of a stack that is cut short.
  static constexpr size_t kMostFrames = 255;

  std::optional<Code> CodeOf(const Frame& frame) {
    // A return probe swaps a return address for the first byte of the kernel's page.
    if (frame.ip() % 4096 == 0 && space_.CodeAt(frame.ip()).value_or(Code()).kind == CodeKind::kDisplaced)
      return std::nullopt;
    const std::optional<Code> code = space_.CodeAt(frame.place());
    return code && code->kind != CodeKind::kDisplaced ? code : std::nullopt;
  }

  // A fiber's stack starts with a made-up return address, that of the function which ends the fiber.
  bool IsEnteredByReturning(const Frame& frame, const Code& before) {
    constexpr uint64_t kAlignmentOfFunctions = 16;
    if (frame.is_interrupted || frame.ip() % kAlignmentOfFunctions != 0 || before.frames == nullptr)
      return false;
    const FrameRule* rule = before.frames->RuleAt(before.file_offset + 1);
    return rule != nullptr && !rule->is_signal && !rule->is_go &&
           CallBefore(frame, before).kind == CallFrames::Call::Kind::kNone;
  }

  CallFrames::Call CallBefore(const Frame& caller, const Code& code) {
    return code.frames->CallBefore(code.file_offset + 1, [&] { return space_.OpenFileAt(caller.place()); });
  }

  // These two make `frame` its caller's, or say why the walk ends.
  std::optional<End> StepByRule(const FrameRule& rule, Frame& frame) {
    // vfork keeps its return address in a register, and so may have nothing on the stack.
    const uint64_t lowest = frame.sp() + (frame.is_interrupted ? 0 : 1);
    frame.is_sure = !frame.is_interrupted && !is_guessing_;
    const uint64_t bp = frame.registers.values[kBp];
    const bool is_in_go_prologue = rule.is_go && frame.is_interrupted && !HasGoFramePointer(rule, frame);
    if (!Apply(rule, memory_, frame.registers)) return memory_.was_exceeded ? End::kOutOfRoom : End::kLost;
    if (is_in_go_prologue) frame.registers.values[kBp] = bp;
    frame.is_interrupted = rule.is_signal;
    // Only a signal's handler may run on another stack.
    if (!rule.is_signal && frame.sp() < lowest) return End::kLost;
    if (frame.ip() != 0) return std::nullopt;
    // Libraries of fibers end a stack with zero. But a page that could not be copied is all zeros too.
    const uint64_t page = std::max((frame.sp() - 8) & ~uint64_t{4095}, memory_.address);
    const bool is_blank =
        std::ranges::all_of(Slice(memory_.bytes, page - memory_.address, 4096 - page % 4096),
                            [](uint8_t byte) { return byte == 0; });
    return frame.is_sure && !is_blank ? End::kOutermost : End::kLost;
  }

  std::optional<End> StepWithoutRule(const Code& code, Frame& frame) {
    if (frame.is_interrupted && !std::exchange(has_guessed_, true)) {
      if (const std::optional<End> end = FromFunctionWithoutFrame(code, frame)) return end;
    }
    if (frame.registers.Get(kBp) < frame.sp() || !Apply(FramePointerRule(), memory_, frame.registers))
      return End::kLost;
    frame.is_interrupted = frame.is_sure = false;
    return MayHaveCalled(frame, code) ? std::nullopt : std::optional(End::kLost);
  }

  // Code without rules may not have set its frame pointer yet, or any more, or ever. Then the return address
  // is on top, or beneath the pushed pointer. That is believed only if the walk from there works out.
  std::optional<End> FromFunctionWithoutFrame(const Code& code, Frame frame) {
    constexpr size_t kConvincing = 5;
    uint64_t& sp = frame.registers.values[kSp];
    if (memory_.Word(sp) == frame.registers.Get(kBp)) sp += 8;
    frame.registers.values[kIp] = memory_.Word(sp).value_or(0);
    frame.is_interrupted = frame.is_sure = false;
    sp += 8;
    if (!MayHaveCalled(frame, code)) return std::nullopt;
    const size_t size = stack_.size();
    is_guessing_ = true;
    const End end = From(frame);
    is_guessing_ = false;
    if (end == End::kOutermost || (end == End::kOutOfRoom && stack_.size() >= size + kConvincing)) return end;
    stack_.resize(size);
    return std::nullopt;
  }

  // Code that keeps no frame pointer leaves that of some outer function in the register, and following it
  // would skip the functions between. It shows in that the supposed caller called one that has rules.
  bool MayHaveCalled(const Frame& caller, const Code& callee) {
    using Kind = CallFrames::Call::Kind;
    constexpr uint64_t kShortFunction =
        128;  // The C library ends the rules of `clone` before its system call.
    const std::optional<Code> code = CodeOf(caller);
    if (!code || code->frames == nullptr) return code.has_value();
    if (const FrameRule* rule = RuleOf(*code); rule != nullptr && rule->is_signal) return true;
    // Go makes up the return address at the top of a stack.
    if (code->frames->is_go() && caller.registers.Get(kBp) == 0) return callee.frames == code->frames;
    const auto [kind, target] = CallBefore(caller, *code);
    if (kind != Kind::kDirect) return kind != Kind::kNone;
    if (code->frames->IsStub(target)) return callee.frames != code->frames;
    return code->frames->RuleAt(target) == nullptr ||
           (callee.frames == code->frames && callee.file_offset - target < kShortFunction);
  }

  StackMemory memory_;
  AddressSpace& space_;
  std::vector<uint64_t>& stack_;
  bool has_guessed_ = false;
  bool is_guessing_ = false;
};

}  // namespace

CodeKind KindOfMapping(std::string_view path) {
  if (path == "[uprobes]") return CodeKind::kDisplaced;
  for (const char* start : {"//anon", "[anon", "[heap]", "/anon_hugepage", "/memfd:", "/dev/zero", "/SYSV"}) {
    if (path.starts_with(start)) return CodeKind::kGenerated;
  }
  return path.empty() ? CodeKind::kGenerated : CodeKind::kFile;
}

bool Unwind(const UserState& state, AddressSpace& space, std::vector<uint64_t>& stack) {
  const size_t size = stack.size();
  const End end = Walk(state, space, stack).From({{state.registers}});
  if (stack.size() == size && state.registers[kIp] > 4096) stack.push_back(state.registers[kIp]);
  return end == End::kOutermost;
}

}  // namespace stallscope::elf
