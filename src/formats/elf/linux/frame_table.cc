#include "formats/elf/linux/frame_table.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <gelf.h>

#include <map>

#include "base/linux/give_way.h"

namespace stallscope::elf {
namespace {

uint64_t TakeLeb(ByteReader& reader) {
  uint64_t value = 0;
  for (int shift = 0; shift < 70; shift += 7) {
    const uint8_t byte = reader.U8();
    value |= uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return value;
  }
  reader.Skip(UINT64_MAX);
  return 0;
}

// Leaves out what it is relative to.
uint64_t TakeEncoded(ByteReader& reader, uint8_t encoding) {
  switch (encoding & 0x0F) {
    case DW_EH_PE_sdata4:
      return int64_t{reader.I32()};
    case DW_EH_PE_udata4:
      return reader.U32();
    case DW_EH_PE_absptr:
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8:
      return reader.U64();
    default:
      reader.Skip(UINT64_MAX);
      return 0;
  }
}

// Each register up to the highest that is named takes memory, and so does each state that is remembered.
bool AreModest(Bytes instructions) {
  constexpr uint64_t kMostRegisters = 256;
  constexpr int kMostStates = 256;
  constexpr size_t kLongest = 1 << 20;
  // The operands by opcode (DWARF 5, 6.4.2): a register, a number, a block, or so many bytes.
  constexpr std::string_view kOperands[] = {"",   "?", "1", "2", "4",  "rn", "r",  "r", "r",  "rr", "",  "",
                                            "rn", "r", "n", "b", "rb", "rn", "rn", "n", "rn", "rn", "rb"};
  int states = 0;
  ByteReader reader(instructions);
  while (reader.remaining() > 0) {
    const uint8_t opcode = reader.U8();
    if (opcode >= DW_CFA_advance_loc) {
      if ((opcode & 0xC0) == DW_CFA_offset) TakeLeb(reader);
      continue;
    }
    if (opcode == DW_CFA_restore_state && states > 0) --states;
    if (opcode == DW_CFA_remember_state && ++states > kMostStates) return false;
    std::string_view operands = opcode < std::size(kOperands) ? kOperands[opcode] : "?";
    if (opcode == DW_CFA_GNU_args_size) operands = "n";
    if (opcode == DW_CFA_GNU_negative_offset_extended) operands = "rn";
    for (const char operand : operands) {
      if (operand == '?') return false;
      const uint64_t number = operand <= '9' ? operand - '0' : TakeLeb(reader);
      if (operand == 'r' && number >= kMostRegisters) return false;
      if (operand <= '9' || operand == 'b') reader.Skip(number);
    }
  }
  return reader.ok() && instructions.size() <= kLongest;
}

struct CommonEntry {
  uint8_t encoding = DW_EH_PE_absptr;
  bool has_sized_data = false;
};

// The letters are those of the Linux Standard Base, 10.6.1.
std::optional<CommonEntry> ReadCommonEntry(const Dwarf_CIE& cie) {
  std::string_view letters = cie.augmentation;
  CommonEntry entry{.has_sized_data = letters.starts_with('z')};
  if (!entry.has_sized_data && !letters.empty()) return std::nullopt;
  ByteReader data(Bytes(cie.augmentation_data, entry.has_sized_data ? cie.augmentation_data_size : 0));
  for (const char letter : letters.substr(entry.has_sized_data ? 1 : 0)) {
    if (std::string_view("LPRS").find(letter) == std::string_view::npos) return std::nullopt;
    const uint8_t encoding = letter != 'S' ? data.U8() : 0;
    if (letter == 'P' && (encoding & 0x70) == DW_EH_PE_aligned) return std::nullopt;
    if (letter == 'P') TakeEncoded(data, encoding);
    if (letter == 'R') entry.encoding = encoding;
  }
  const bool is_plain =
      data.ok() && (entry.encoding & 0xF0) <= DW_EH_PE_pcrel && cie.return_address_register < 256;
  return is_plain && AreModest({cie.initial_instructions, cie.initial_instructions_end})
             ? std::optional(entry)
             : std::nullopt;
}

}  // namespace

FrameTable ReadFrameTable(const File& file, const Section& section) {
  FrameTable table;
  const Bytes bytes = file.Content(section);
  const auto* identity = reinterpret_cast<const unsigned char*>(elf_getident(file.handle(), nullptr));
  if (bytes.empty() || !file.is_x86_64()) return table;
  Elf_Data* data = elf_getdata(section.handle, nullptr);
  std::map<Dwarf_Off, std::optional<CommonEntry>> common_entries;
  Dwarf_CFI_Entry entry{};
  for (Dwarf_Off at = 0, next = 0;; at = next) {
    GiveWayNowAndThen();
    const int status = dwarf_next_cfi(identity, data, section.name == ".eh_frame", at, &next, &entry);
    table.is_safe = status == 1;
    if (status != 0) return table;
    if (dwarf_cfi_cie_p(&entry)) {
      common_entries[at] = ReadCommonEntry(entry.cie);
      continue;
    }
    const auto common = common_entries.find(entry.fde.CIE_pointer);
    if (common == common_entries.end() || !common->second) return table;
    const auto [encoding, has_sized_data] = *common->second;
    ByteReader reader({entry.fde.start, entry.fde.end});
    const uint64_t origin =
        (encoding & DW_EH_PE_pcrel) != 0 ? section.address + (entry.fde.start - bytes.data()) : 0;
    const CodeRange range{origin + TakeEncoded(reader, encoding), TakeEncoded(reader, encoding)};
    if (has_sized_data) reader.Skip(TakeLeb(reader));
    if (!reader.ok() || !AreModest(reader.rest())) return table;
    table.functions.push_back(range);
    table.offsets.push_back(at);
  }
}

// Every linker writes these encodings: the section's address, a count, and pairs of a function and its entry.
bool IndexFits(const File& file, const Section& index, const Section& section, const FrameTable& table) {
  constexpr uint32_t kUsualHeader = 1 | (DW_EH_PE_pcrel | DW_EH_PE_sdata4) << 8 | DW_EH_PE_udata4 << 16 |
                                    (DW_EH_PE_datarel | DW_EH_PE_sdata4) << 24;
  ByteReader reader(file.Content(index));
  if (reader.U32() != kUsualHeader || index.address + 4 + reader.I32() != section.address) return false;
  const uint32_t count = reader.U32();
  for (uint32_t i = 0; i < count && reader.ok(); ++i) {
    GiveWayNowAndThen();
    reader.Skip(4);
    if (!std::ranges::binary_search(table.offsets, index.address + reader.I32() - section.address))
      return false;
  }
  return reader.ok() && count > 0;
}

const Section* FindDebugFrame(const File& file) {
  const Section* section = file.Find(".debug_frame");
  return section != nullptr ? section : file.Find(".zdebug_frame");
}

}  // namespace stallscope::elf
