#include "record/linux/elf_functions.h"

#include <cxxabi.h>
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <gelf.h>

#include <memory>

#include "base/text.h"

namespace stallscope::record {
namespace {

using Function = ElfFunctions::Function;
using ElfPointer = std::unique_ptr<Elf, int (*)(Elf*)>;

// Read and not mapped, since a build may overwrite the file meanwhile.
ElfPointer OpenElf(const Descriptor& file) {
  elf_version(EV_CURRENT);
  return {elf_begin(file.get(), ELF_C_READ, nullptr), elf_end};
}

std::vector<GElf_Phdr> CodeSegments(Elf* elf) {
  std::vector<GElf_Phdr> segments;
  GElf_Phdr segment{};
  for (int i = 0; gelf_getphdr(elf, i, &segment) != nullptr; ++i) {
    if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) != 0) segments.push_back(segment);
  }
  return segments;
}

std::vector<Function> ReadTable(Elf* elf, uint32_t type, const std::vector<GElf_Phdr>& segments) {
  std::vector<Function> functions;
  for (Elf_Scn* section = elf_nextscn(elf, nullptr); section != nullptr;
       section = elf_nextscn(elf, section)) {
    GElf_Shdr header{};
    if (gelf_getshdr(section, &header) == nullptr || header.sh_type != type) continue;
    Elf_Data* data = elf_getdata(section, nullptr);
    GElf_Sym symbol{};
    for (int i = 0; gelf_getsym(data, i, &symbol) != nullptr; ++i) {
      if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_size == 0 || symbol.st_shndx == SHN_UNDEF)
        continue;
      const char* name = elf_strptr(elf, header.sh_link, symbol.st_name);
      for (const GElf_Phdr& segment : segments) {
        if (name != nullptr && symbol.st_value - segment.p_vaddr < segment.p_memsz)
          functions.push_back({symbol.st_value - segment.p_vaddr + segment.p_offset, symbol.st_size,
                               std::string(SplitOnce(name, '@').first)});
      }
    }
  }
  return functions;
}

}  // namespace

ElfFunctions::ElfFunctions(const Descriptor& file) {
  const ElfPointer elf = OpenElf(file);
  if (!elf) return;
  const void* id = nullptr;
  if (const ssize_t size = dwelf_elf_gnu_build_id(elf.get(), &id); size > 1)
    build_id_ = Hex({static_cast<const uint8_t*>(id), static_cast<size_t>(size)});
  const std::vector<GElf_Phdr> segments = CodeSegments(elf.get());
  functions_ = ReadTable(elf.get(), SHT_SYMTAB, segments);
  if (functions_.empty() && !build_id_.empty()) {
    const std::string path =
        fmt::format("/usr/lib/debug/.build-id/{}/{}.debug", build_id_.substr(0, 2), build_id_.substr(2));
    const Descriptor debug_file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
    if (const ElfPointer debug = OpenElf(debug_file))
      functions_ = ReadTable(debug.get(), SHT_SYMTAB, segments);
  }
  if (functions_.empty()) functions_ = ReadTable(elf.get(), SHT_DYNSYM, segments);
  // Of several names for one function the shortest is the public one, and comes last here.
  std::ranges::sort(functions_, {}, [](const Function& function) {
    return std::pair(function.file_offset, ~function.name.size());
  });
}

const Function* ElfFunctions::At(uint64_t file_offset) const {
  const auto after = std::ranges::upper_bound(functions_, file_offset, {}, &Function::file_offset);
  if (after == functions_.begin()) return nullptr;
  const Function& function = *std::prev(after);
  return file_offset - function.file_offset < function.size ? &function : nullptr;
}

std::string Demangle(const std::string& name) {
  if (!name.starts_with("_Z")) return name;  // Or "f" would become "float".
  const std::unique_ptr<char, void (*)(void*)> plain(
      abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), std::free);
  return plain ? plain.get() : name;
}

}  // namespace stallscope::record
