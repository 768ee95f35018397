#include "formats/elf/call_frames.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <gelf.h>

#include <algorithm>

namespace stallscope::elf {
namespace {

using Action = FrameRule::Do;

// bx, bp and r12 to r15, which a function must leave as it found them.
constexpr uint32_t kCalleeSaved = 1U << 3 | 1U << kBp | 0xFU << 12;

// Those operations that compilers, linkers and hand-written assembly use in frames' rules.
bool Translate(const Dwarf_Op& op, FrameRule::Formula& formula) {
  constexpr std::pair<uint8_t, Action> kPlain[] = {
      {DW_OP_deref, Action::kLoad},     {DW_OP_plus, Action::kAdd},
      {DW_OP_minus, Action::kSubtract}, {DW_OP_mul, Action::kMultiply},
      {DW_OP_and, Action::kAnd},        {DW_OP_shl, Action::kShiftLeft},
      {DW_OP_ge, Action::kAtLeast},     {DW_OP_call_frame_cfa, Action::kBase}};
  const auto add_register = [&](uint64_t number, uint64_t offset) {
    formula.push_back({Action::kRegister, static_cast<uint8_t>(std::min<uint64_t>(number, 255)), offset});
  };
  if (const auto* plain = std::ranges::find(kPlain, op.atom, &std::pair<uint8_t, Action>::first);
      plain != std::end(kPlain)) {
    formula.push_back({plain->second});
  } else if (op.atom >= DW_OP_lit0 && op.atom <= DW_OP_lit31) {
    formula.push_back({Action::kNumber, 0, uint64_t{op.atom} - DW_OP_lit0});
  } else if (op.atom >= DW_OP_const1u && op.atom <= DW_OP_consts) {
    formula.push_back({Action::kNumber, 0, op.number});
  } else if (op.atom >= DW_OP_breg0 && op.atom <= DW_OP_breg31) {
    add_register(op.atom - DW_OP_breg0, op.number);
  } else if (op.atom == DW_OP_bregx || op.atom == DW_OP_regx) {
    add_register(op.number, op.atom == DW_OP_bregx ? op.number2 : 0);
  } else if (op.atom == DW_OP_plus_uconst) {
    formula.insert(formula.end(), {{Action::kNumber, 0, op.number}, {Action::kAdd}});
  } else {
    return op.atom == DW_OP_stack_value;
  }
  return true;
}

FrameRule::Formula FormulaOf(std::span<const Dwarf_Op> ops) {
  FrameRule::Formula formula;
  for (const Dwarf_Op& op : ops) {
    if (!Translate(op, formula)) return {};
  }
  return formula;
}

void AddRegister(Dwarf_Frame* frame, uint8_t number, FrameRule& rule) {
  Dwarf_Op room[3];
  Dwarf_Op* ops = nullptr;
  size_t count = 0;
  if (dwarf_frame_register(frame, number, room, &ops, &count) != 0) return;
  if (count == 0) {
    // libdw's defaults for x86-64 have bx as undefined, so the ABI decides for those without a rule.
    rule.kept |= kCalleeSaved & 1U << number;
    if (number == kIp) rule.is_outermost = ops != nullptr;
    return;
  }
  if (count == 2 && ops[0].atom == DW_OP_call_frame_cfa && ops[1].atom == DW_OP_plus_uconst)
    return rule.saved.push_back({number, static_cast<int32_t>(ops[1].number), {}});
  FrameRule::Formula formula = FormulaOf({ops, count});
  if (formula.empty()) return;
  const uint8_t last = ops[count - 1].atom;
  if (last != DW_OP_stack_value && last != DW_OP_regx) formula.push_back({Action::kLoad});
  if (number != kSp || formula.size() > 1 || formula[0].what != Action::kBase)
    rule.saved.push_back({number, 0, std::move(formula)});
}

// libdw would read and unpack all the other debug sections too.
Dwarf* OpenOnlyDebugFrame(const File& file) {
  if (file.Find(".debug_frame") == nullptr && file.Find(".zdebug_frame") == nullptr) return nullptr;
  for (const Section& section : file.sections()) {
    GElf_Shdr header{};
    if (section.name.find("debug_") > 2 || section.name.ends_with("debug_frame") ||
        gelf_getshdr(section.handle, &header) == nullptr) {
      continue;
    }
    header.sh_type = SHT_NOBITS;
    gelf_update_shdr(section.handle, &header);
  }
  return dwarf_begin_elf(file.handle(), DWARF_C_READ, nullptr);
}

// Some linkers write no rules for their stubs. Each has 16 bytes. One that binds lazily pushes a word and
// jumps to the first, which pushes another.
FrameRule StubRule(const Section& section, uint64_t address) {
  const uint64_t at = address - section.address;
  uint64_t pushed = 0;
  if (section.name == ".plt") pushed = at < 16 ? (at < 6 ? 8 : 16) : (at % 16 < 11 ? 0 : 8);
  return {{{Action::kRegister, kSp, pushed + 8}}, {{kIp, -8, {}}}, kCalleeSaved};
}

}  // namespace

CallFrames::CallFrames(std::unique_ptr<File> file) : file_(std::move(file)) {
  GElf_Ehdr header{};
  if (gelf_getehdr(file_->handle(), &header) != nullptr && header.e_machine == EM_X86_64) {
    entry_ = header.e_entry;
    is_go_ = file_->Find(".go.buildinfo") != nullptr;
    eh_frame_ = dwarf_getcfi_elf(file_->handle());
    dwarf_ = OpenOnlyDebugFrame(*file_);
    debug_frame_ = dwarf_getcfi(dwarf_);
  }
  file_->StopReading();
}

CallFrames::~CallFrames() {
  if (eh_frame_ != nullptr) dwarf_cfi_end(eh_frame_);
  dwarf_end(dwarf_);
}

const FrameRule* CallFrames::RuleAt(uint64_t file_offset) {
  constexpr size_t kMostRules = 30'000;  // Some 7 MB.
  if (rules_.size() > kMostRules) rules_.clear();
  const auto [entry, is_new] = rules_.try_emplace(file_offset);
  if (is_new) {
    for (const Segment& segment : file_->code_segments()) {
      if (file_offset - segment.file_offset < segment.size)
        entry->second = Read(file_offset - segment.file_offset + segment.address);
    }
  }
  return entry->second ? &*entry->second : nullptr;
}

std::optional<FrameRule> CallFrames::Read(uint64_t address) const {
  if (std::optional<FrameRule> rule = FromTables(address)) return rule;
  for (const Section& section : file_->sections()) {
    if (section.name.starts_with(".plt") && address - section.address < section.size)
      return StubRule(section, address);
  }
  // The dynamic loader's entry has no rules, nor has that of a program linked with musl.
  constexpr uint64_t kLongestEntry = 96;
  if (entry_ == 0 || is_go_ || address - entry_ >= kLongestEntry) return std::nullopt;
  for (uint64_t before = entry_; before < address; ++before) {
    if (FromTables(before)) return std::nullopt;
  }
  return FrameRule{.is_outermost = true};
}

std::optional<FrameRule> CallFrames::FromTables(uint64_t address) const {
  Dwarf_Frame* frame = nullptr;
  if (dwarf_cfi_addrframe(eh_frame_, address, &frame) != 0 &&
      dwarf_cfi_addrframe(debug_frame_, address, &frame) != 0) {
    return std::nullopt;
  }
  const std::unique_ptr<Dwarf_Frame, void (*)(void*)> owner(frame, std::free);
  FrameRule rule;
  Dwarf_Op* ops = nullptr;
  size_t count = 0;
  if (dwarf_frame_info(frame, nullptr, nullptr, &rule.is_signal) != kIp ||
      dwarf_frame_cfa(frame, &ops, &count) != 0) {
    return std::nullopt;
  }
  rule.base = FormulaOf({ops, count});
  for (uint8_t number = 0; number <= kIp; ++number) AddRegister(frame, number, rule);
  return rule;
}

}  // namespace stallscope::elf
