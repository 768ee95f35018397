// A file of one build, with its DWARF.
#pragma once

#include <elfutils/libdw.h>

#include <filesystem>

#include "base/result.h"
#include "formats/elf/file.h"

namespace stallscope::symbols {

class ElfFile {
 public:
  // An error if it is of another build.
  static Result<std::shared_ptr<ElfFile>> Open(const std::filesystem::path& path, std::string_view build_id);

  explicit ElfFile(std::unique_ptr<elf::File> file) : file_(std::move(file)) {}
  ElfFile(const ElfFile&) = delete;
  ElfFile& operator=(const ElfFile&) = delete;
  ~ElfFile() { dwarf_end(dwarf_); }

  const elf::File& content() const { return *file_; }
  bool HasCode() const;  // False for a debug file.
  bool HasSection(std::string_view name) const { return file_->Find(name) != nullptr; }
  Dwarf* dwarf();  // Null if there is none.

 private:
  std::unique_ptr<elf::File> file_;
  Dwarf* dwarf_ = nullptr;
};

}  // namespace stallscope::symbols
