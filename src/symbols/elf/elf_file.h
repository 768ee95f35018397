// An executable, a library, or the debug file that was split from one.
#pragma once

#include <elfutils/libdw.h>
#include <gelf.h>

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "base/result.h"

namespace stallscope::symbols {

class ElfFile {
 public:
  struct Function {
    uint64_t address;
    uint64_t size;
    std::string_view name;
  };

  // An error if it is of another build.
  static Result<std::shared_ptr<ElfFile>> Open(const std::filesystem::path& path, std::string_view build_id);

  explicit ElfFile(int descriptor);
  ElfFile(const ElfFile&) = delete;
  ElfFile& operator=(const ElfFile&) = delete;
  ~ElfFile();

  // False for a debug file. Its segments have their addresses and sizes, but their offsets mean nothing.
  bool HasCode() const;
  bool HasSection(std::string_view name) const;
  std::vector<GElf_Phdr> CodeSegments() const;
  // From both symbol tables, by address.
  std::vector<Function> Functions() const;
  Dwarf* dwarf();  // Null if there is none.

 private:
  std::vector<std::pair<Elf_Scn*, GElf_Shdr>> Sections() const;

  int descriptor_;
  Elf* elf_ = nullptr;
  Dwarf* dwarf_ = nullptr;
};

}  // namespace stallscope::symbols
