#include "symbols/elf/elf_file.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "base/text.h"

namespace stallscope::symbols {

Result<std::shared_ptr<ElfFile>> ElfFile::Open(const std::filesystem::path& path, std::string_view build_id) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
  if (descriptor < 0) return Error{std::generic_category().message(errno)};
  auto file = std::make_shared<ElfFile>(descriptor);
  if (elf_kind(file->elf_) != ELF_K_ELF) return Error{"it is not an ELF file"};
  const void* bytes = nullptr;
  const ssize_t size = dwelf_elf_gnu_build_id(file->elf_, &bytes);
  if (size <= 0) return Error{"it has no build id"};
  const std::string id = Hex({static_cast<const uint8_t*>(bytes), static_cast<size_t>(size)});
  if (id != build_id) return Error{"another build, " + id};
  return file;
}

// Read and not mapped, since a build may overwrite the file meanwhile.
ElfFile::ElfFile(int descriptor) : descriptor_(descriptor) {
  elf_version(EV_CURRENT);
  elf_ = elf_begin(descriptor, ELF_C_READ, nullptr);
}

ElfFile::~ElfFile() {
  dwarf_end(dwarf_);
  elf_end(elf_);
  close(descriptor_);
}

std::vector<std::pair<Elf_Scn*, GElf_Shdr>> ElfFile::Sections() const {
  std::vector<std::pair<Elf_Scn*, GElf_Shdr>> sections;
  for (Elf_Scn* section = elf_nextscn(elf_, nullptr); section != nullptr;
       section = elf_nextscn(elf_, section)) {
    if (GElf_Shdr header{}; gelf_getshdr(section, &header) != nullptr) sections.emplace_back(section, header);
  }
  return sections;
}

bool ElfFile::HasCode() const {
  return std::ranges::any_of(Sections(), [](const auto& section) {
    return section.second.sh_type == SHT_PROGBITS && (section.second.sh_flags & SHF_EXECINSTR) != 0;
  });
}

bool ElfFile::HasSection(std::string_view name) const {
  size_t names = 0;
  if (elf_getshdrstrndx(elf_, &names) != 0) return false;
  return std::ranges::any_of(Sections(), [&](const auto& section) {
    const char* own = elf_strptr(elf_, names, section.second.sh_name);
    return own != nullptr && own == name && section.second.sh_type != SHT_NOBITS;
  });
}

std::vector<GElf_Phdr> ElfFile::CodeSegments() const {
  std::vector<GElf_Phdr> segments;
  GElf_Phdr segment{};
  for (int i = 0; gelf_getphdr(elf_, i, &segment) != nullptr; ++i) {
    if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) != 0) segments.push_back(segment);
  }
  return segments;
}

std::vector<ElfFile::Function> ElfFile::Functions() const {
  GElf_Ehdr file{};
  const bool marks_thumb = gelf_getehdr(elf_, &file) != nullptr && file.e_machine == EM_ARM;
  std::vector<Function> functions;
  for (const auto& [section, header] : Sections()) {
    if (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM) continue;
    Elf_Data* data = elf_getdata(section, nullptr);
    GElf_Sym symbol{};
    for (int i = 0; gelf_getsym(data, i, &symbol) != nullptr; ++i) {
      const int type = GELF_ST_TYPE(symbol.st_info);
      if ((type != STT_FUNC && type != STT_GNU_IFUNC) || symbol.st_size == 0 || symbol.st_shndx == SHN_UNDEF)
        continue;
      if (const char* name = elf_strptr(elf_, header.sh_link, symbol.st_name))
        functions.push_back(
            {symbol.st_value & ~uint64_t{marks_thumb}, symbol.st_size, SplitOnce(name, '@').first});
    }
  }
  // Of several names for one function the shortest is the public one, and comes last here.
  std::ranges::stable_sort(functions, {}, [](const Function& function) {
    return std::pair(function.address, ~function.name.size());
  });
  return functions;
}

Dwarf* ElfFile::dwarf() {
  if (dwarf_ == nullptr) dwarf_ = dwarf_begin_elf(elf_, DWARF_C_READ, nullptr);
  return dwarf_;
}

}  // namespace stallscope::symbols
