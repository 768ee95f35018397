#include "symbols/elf/dwarf.h"

#include <dwarf.h>

#include <algorithm>

namespace stallscope::symbols {
namespace {

std::string TextOf(const char* text) { return text == nullptr ? "" : text; }

std::string NameOf(Dwarf_Die& die) {
  for (const unsigned kind : {DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name}) {
    Dwarf_Attribute attribute{};
    if (const char* name = dwarf_formstring(dwarf_attr_integrate(&die, kind, &attribute))) return name;
  }
  return {};
}

Dwarf_Word NumberOf(Dwarf_Die& die, unsigned kind, Dwarf_Word otherwise) {
  Dwarf_Attribute attribute{};
  Dwarf_Word number = 0;
  return dwarf_formudata(dwarf_attr(&die, kind, &attribute), &number) == 0 ? number : otherwise;
}

class UnitReader {
 public:
  UnitReader(Dwarf_Die& unit, const std::vector<uint64_t>& addresses, std::vector<SourceFrames>& frames)
      : unit_(unit), addresses_(addresses), frames_(frames) {}

  void Read() {
    const std::vector<size_t> held = HeldBy(unit_);
    if (held.empty()) return;
    if (dwarf_getsrcfiles(&unit_, &files_, nullptr) != 0) files_ = nullptr;
    ReadChildren(unit_, 0);
    for (const size_t i : held) {
      Dwarf_Line* row = dwarf_getsrc_die(&unit_, addresses_[i]);
      int line = 0;
      if (row == nullptr || dwarf_lineno(row, &line) != 0) continue;
      if (frames_[i].empty()) frames_[i].emplace_back();
      frames_[i].back().file = TextOf(dwarf_linesrc(row, nullptr, nullptr));
      frames_[i].back().line = static_cast<uint32_t>(line);
    }
  }

 private:
  // Positions in `addresses_`.
  std::vector<size_t> HeldBy(Dwarf_Die& die) const {
    std::vector<size_t> held;
    Dwarf_Addr base = 0;
    Dwarf_Addr start = 0;
    Dwarf_Addr end = 0;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(&die, next, &base, &start, &end)) > 0;) {
      if (start <= 1) continue;  // Where linkers put the code that they dropped.
      for (auto at = std::ranges::lower_bound(addresses_, start); at != addresses_.end() && *at < end; ++at)
        held.push_back(at - addresses_.begin());
    }
    return held;
  }

  void ReadChildren(Dwarf_Die& parent, int depth) {
    constexpr int kDeepest = 256;
    Dwarf_Die die{};
    if (depth > kDeepest || dwarf_child(&parent, &die) != 0) return;
    do {
      const int tag = dwarf_tag(&die);
      if (tag == DW_TAG_subprogram) {
        for (const size_t i : HeldBy(die)) frames_[i] = {{NameOf(die)}};
      } else if (tag == DW_TAG_inlined_subroutine && !AddInlined(die)) {
        continue;
      }
      ReadChildren(die, depth + 1);  // Functions also lie in namespaces, classes and other functions.
    } while (dwarf_siblingof(&die, &die) == 0);
  }

  bool AddInlined(Dwarf_Die& die) {
    const std::vector<size_t> held = HeldBy(die);
    for (const size_t i : held) {
      if (frames_[i].empty()) continue;
      frames_[i].back().file =
          TextOf(dwarf_filesrc(files_, NumberOf(die, DW_AT_call_file, UINT32_MAX), nullptr, nullptr));
      frames_[i].back().line = static_cast<uint32_t>(NumberOf(die, DW_AT_call_line, 0));
      frames_[i].push_back({NameOf(die)});
    }
    return !held.empty();
  }

  Dwarf_Die& unit_;
  const std::vector<uint64_t>& addresses_;
  std::vector<SourceFrames>& frames_;
  Dwarf_Files* files_ = nullptr;
};

}  // namespace

std::vector<SourceFrames> FindDwarfFrames(Dwarf* dwarf, const std::vector<uint64_t>& addresses,
                                          const std::function<bool()>& keep_going) {
  std::vector<SourceFrames> frames(addresses.size());
  Dwarf_CU* unit = nullptr;
  Dwarf_Die die{};
  uint8_t type = 0;
  // Not through .debug_aranges, which clang leaves out.
  while (keep_going() && dwarf_get_units(dwarf, unit, &unit, nullptr, &type, &die, nullptr) == 0) {
    if (type == DW_UT_compile || type == DW_UT_skeleton) UnitReader(die, addresses, frames).Read();
  }
  return frames;
}

}  // namespace stallscope::symbols
