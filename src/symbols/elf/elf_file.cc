#include "symbols/elf/elf_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

namespace stallscope::symbols {

Result<std::shared_ptr<ElfFile>> ElfFile::Open(const std::filesystem::path& path, std::string_view build_id) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
  if (descriptor < 0) return Error{std::generic_category().message(errno)};
  std::unique_ptr<elf::File> file = elf::File::FromDescriptor(descriptor);
  close(descriptor);
  if (!file) return Error{"it is not an ELF file"};
  if (file->build_id().empty()) return Error{"it has no build id"};
  if (file->build_id() != build_id) return Error{"another build, " + file->build_id()};
  return std::make_shared<ElfFile>(std::move(file));
}

bool ElfFile::HasCode() const {
  return std::ranges::any_of(file_->sections(), [](const elf::Section& section) {
    return section.type == SHT_PROGBITS && (section.flags & SHF_EXECINSTR) != 0;
  });
}

Dwarf* ElfFile::dwarf() {
  if (dwarf_ == nullptr) dwarf_ = dwarf_begin_elf(file_->handle(), DWARF_C_READ, nullptr);
  return dwarf_;
}

}  // namespace stallscope::symbols
