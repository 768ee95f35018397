#include "record/linux/probes/function_exits.h"

#include <capstone/capstone.h>

namespace stallscope::record {
namespace {

constexpr uint8_t kEvexPrefix = 0x62;

class Disassembler {
 public:
  Disassembler() {
    cs_open(CS_ARCH_X86, CS_MODE_64, &handle_);
    cs_option(handle_, CS_OPT_DETAIL, CS_OPT_ON);
    instruction_ = cs_malloc(handle_);
  }
  Disassembler(const Disassembler&) = delete;
  ~Disassembler() {
    cs_free(instruction_, 1);
    cs_close(&handle_);
  }

  // Null for what it cannot read. It knows AVX-512 only in part, and is not trusted with it.
  const cs_insn* At(Bytes code, uint64_t offset) {
    const uint8_t* bytes = code.data() + offset;
    size_t size = code.size() - offset;
    return *bytes != kEvexPrefix && cs_disasm_iter(handle_, &bytes, &size, &offset, instruction_)
               ? instruction_
               : nullptr;
  }
  bool IsJump(const cs_insn& instruction) const { return cs_insn_group(handle_, &instruction, CS_GRP_JUMP); }

 private:
  csh handle_ = 0;
  cs_insn* instruction_ = nullptr;
};

}  // namespace

FunctionExits FindExits(Bytes code) {
  enum class Byte : uint8_t { kUnseen, kStart, kInside };
  std::vector<Byte> bytes(code.size());
  Disassembler disassembler;
  FunctionExits exits;
  for (std::vector<uint64_t> open{0}; !open.empty();) {
    const uint64_t at = open.back();
    open.pop_back();
    // Only a call that never returns runs past the end.
    if (at >= code.size() || bytes[at] == Byte::kStart) continue;
    const cs_insn* instruction = disassembler.At(code, at);
    if (instruction == nullptr) {
      exits.has_others = true;
      continue;
    }
    for (size_t i = 0; i < instruction->size; ++i) {
      if (bytes[at + i] != Byte::kUnseen) return {.has_others = true};  // Two readings of one byte.
      bytes[at + i] = i == 0 ? Byte::kStart : Byte::kInside;
    }
    const unsigned kind = instruction->id;
    if (kind == X86_INS_RET) exits.returns.push_back(at);
    if (disassembler.IsJump(*instruction)) {
      const cs_x86_op& target = instruction->detail->x86.operands[0];
      if (target.type != X86_OP_IMM) {
        exits.has_others = true;
      } else if (static_cast<uint64_t>(target.imm) >= code.size()) {
        exits.targets_outside.push_back(target.imm);
      } else if (target.imm == 0) {
        exits.jumps_to_entry.push_back(at);
      } else {
        open.push_back(target.imm);
      }
    }
    if (kind != X86_INS_RET && kind != X86_INS_JMP && kind != X86_INS_UD2 && kind != X86_INS_INT3 &&
        kind != X86_INS_HLT)
      open.push_back(at + instruction->size);
  }
  // The entry has a probe already.
  if (std::erase(exits.returns, 0) + std::erase(exits.jumps_to_entry, 0) > 0) exits.has_others = true;
  return exits;
}

// Other bytes give exactly this distance once in 2^32 times, so nothing needs to be decoded.
std::vector<uint64_t> FindCallsOf(int64_t target, Bytes code) {
  constexpr char kCall = '\xe8';
  constexpr size_t kCallSize = 5;
  std::vector<uint64_t> ends;
  for (size_t at = AsText(code).find(kCall); at != std::string_view::npos && at + kCallSize <= code.size();
       at = AsText(code).find(kCall, at + 1)) {
    if (static_cast<int64_t>(at + kCallSize) + Load<int32_t>(&code[at + 1]) == target)
      ends.push_back(at + kCallSize);
  }
  return ends;
}

bool EndsWithCall(Bytes code) {
  Disassembler disassembler;
  for (size_t at = 0; at < code.size(); ++at) {
    const cs_insn* instruction = disassembler.At(code, at);
    if (instruction != nullptr && instruction->id == X86_INS_CALL && at + instruction->size == code.size())
      return true;
  }
  return false;
}

bool IsSafeToProbe(Bytes instruction) {
  return !instruction.empty() && instruction[0] != 0xc4 && instruction[0] != 0xc5 &&
         instruction[0] != kEvexPrefix;
}

size_t UnsafeStartOf(Bytes code) {
  Disassembler disassembler;
  size_t at = 0;
  while (at < code.size() && !IsSafeToProbe(Slice(code, at))) {
    const cs_insn* instruction = disassembler.At(code, at);
    if (instruction == nullptr) break;
    at += instruction->size;
  }
  return at;
}

bool IsEmulated(Bytes instruction) {
  const auto is_push = [](uint8_t opcode) { return (opcode & 0xf8) == 0x50; };
  const uint8_t first = ByteReader(instruction).U8();
  return is_push(first) || (first == 0x41 && is_push(ByteReader(Slice(instruction, 1)).U8())) ||
         (first & 0xf0) == 0x70 || first == 0xe8 || first == 0xe9 || first == 0xeb || first == 0x90;
}

}  // namespace stallscope::record
