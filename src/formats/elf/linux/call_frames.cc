#include "formats/elf/call_frames.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <gelf.h>

#include <algorithm>

#include "formats/elf/linux/frame_table.h"

namespace stallscope::elf {
namespace {

using Action = FrameRule::Do;

constexpr size_t kMostRemembered = 30'000;  // Some 7 MB of rules.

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
  constexpr size_t kLongest = 32;
  FrameRule::Formula formula;
  if (ops.size() > kLongest) return {};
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

// Go's rules leave out the frame pointer, which each function with a frame saves under its return address.
void AddGoFramePointer(FrameRule& rule) {
  rule.is_go = true;
  if (rule.base.size() == 1 && rule.base[0].source == kSp && rule.base[0].number > 8)
    rule.saved.push_back({kBp, -16, {}});
}

// Whether the bytes end with FF /2, in any of its ways of addressing (Intel's manual, volume 2, table 2-2).
bool EndsWithIndirectCall(Bytes code) {
  for (size_t length = 2; length <= code.size(); ++length) {
    const Bytes call = code.last(length);
    if (call[0] != 0xFF || (call[1] >> 3 & 7) != 2) continue;
    const int mode = call[1] >> 6;
    const bool has_index = mode != 3 && (call[1] & 7) == 4;
    const bool has_no_base = mode == 0 && length > 2 && (call[has_index ? 2 : 1] & 7) == 5;
    const size_t displacement = mode == 1 ? 1 : (mode == 2 || has_no_base ? 4 : 0);
    if (length == (has_index ? 3 : 2) + displacement) return true;
  }
  return false;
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
  if (file_->is_x86_64()) {
    is_go_ = file_->Find(".go.buildinfo") != nullptr;
    for (const char* name : {".plt", ".plt.got", ".plt.sec"}) {
      if (const Section* section = file_->Find(name)) stubs_.push_back(*section);
    }
    OpenTables();
  }
  file_->StopReading();
}

void CallFrames::OpenTables() {
  const auto if_safe = [this](const Section* section, FrameTable& table) {
    if (section != nullptr) table = ReadFrameTable(*file_, *section);
    return table.is_safe ? section : nullptr;
  };
  FrameTable tables[2];
  const Section* eh_frame = if_safe(file_->Find(".eh_frame"), tables[0]);
  const Section* debug_frame = if_safe(FindDebugFrame(*file_), tables[1]);
  const Section* index = eh_frame != nullptr ? file_->Find(".eh_frame_hdr") : nullptr;
  if (index != nullptr && !IndexFits(*file_, *index, *eh_frame, tables[0])) index = nullptr;
  // libdw finds sections by name. It gets only those that were checked, and so unpacks no other.
  for (const Section& section : file_->sections()) {
    GElf_Shdr header{};
    if (&section == eh_frame || &section == debug_frame || &section == index ||
        gelf_getshdr(section.handle, &header) == nullptr)
      continue;
    header.sh_name = 0;
    gelf_update_shdr(section.handle, &header);
  }
  if (eh_frame != nullptr) eh_frame_ = dwarf_getcfi_elf(file_->handle());
  if (debug_frame != nullptr) dwarf_ = dwarf_begin_elf(file_->handle(), DWARF_C_READ, nullptr);
  debug_frame_ = dwarf_getcfi(dwarf_);
}

CallFrames::~CallFrames() {
  if (eh_frame_ != nullptr) dwarf_cfi_end(eh_frame_);
  dwarf_end(dwarf_);
}

const FrameRule* CallFrames::RuleAt(uint64_t file_offset) {
  if (rules_.size() > kMostRemembered) rules_.clear();
  const auto [entry, is_new] = rules_.try_emplace(file_offset);
  if (is_new) {
    if (const std::optional<uint64_t> address = file_->AddressOf(file_offset)) entry->second = Read(*address);
  }
  return entry->second ? &*entry->second : nullptr;
}

CallFrames::Call CallFrames::CallBefore(uint64_t file_offset,
                                        const std::function<std::unique_ptr<File>()>& reopen) {
  constexpr size_t kLongestCall = 7;
  if (calls_.size() > kMostRemembered) calls_.clear();
  const auto [entry, is_new] = calls_.try_emplace(file_offset);
  Call& call = entry->second;
  const std::unique_ptr<File> file = is_new ? reopen() : nullptr;
  const std::string code = file ? file->Read(file_offset - kLongestCall, kLongestCall) : "";
  if (code.size() < kLongestCall) return call;
  const std::optional<uint64_t> target = file_->OffsetOf(file_->AddressOf(file_offset).value_or(0) +
                                                         Load<int32_t>(AsBytes(code).last(4).data()));
  if (code[kLongestCall - 5] == '\xE8' && target) return call = {Call::Kind::kDirect, *target};
  return call = {EndsWithIndirectCall(AsBytes(code)) ? Call::Kind::kIndirect : Call::Kind::kNone};
}

bool CallFrames::IsStub(uint64_t file_offset) const {
  const uint64_t address = file_->AddressOf(file_offset).value_or(0);
  return std::ranges::any_of(stubs_,
                             [&](const Section& stubs) { return address - stubs.address < stubs.size; });
}

std::optional<FrameRule> CallFrames::Read(uint64_t address) const {
  if (std::optional<FrameRule> rule = FromTables(address)) return rule;
  for (const Section& section : stubs_) {
    if (address - section.address < section.size) return StubRule(section, address);
  }
  // The dynamic loader's entry has no rules, nor has that of a program linked with musl.
  constexpr uint64_t kLongestEntry = 96;
  const uint64_t entry = file_->entry();
  if (entry == 0 || is_go_ || !file_->is_x86_64() || address - entry >= kLongestEntry) return std::nullopt;
  for (uint64_t before = entry; before < address; ++before) {
    if (FromTables(before)) return std::nullopt;
  }
  return FrameRule{.is_outermost = true};
}

std::optional<FrameRule> CallFrames::FromTables(uint64_t address) const {
  Dwarf_Frame* frame = nullptr;
  const bool is_in_eh_frame = dwarf_cfi_addrframe(eh_frame_, address, &frame) == 0;
  if (!is_in_eh_frame && dwarf_cfi_addrframe(debug_frame_, address, &frame) != 0) return std::nullopt;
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
  if (is_go_ && !is_in_eh_frame) AddGoFramePointer(rule);
  return rule;
}

}  // namespace stallscope::elf
