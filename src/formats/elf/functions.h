// The functions of one ELF file, by where they lie in the file.
#pragma once

#include "formats/elf/file.h"

namespace stallscope::elf {

struct Symbol {
  uint64_t address = 0;
  uint64_t size = 0;  // 0 for some that were written in assembly.
  std::string name;   // Mangled, and without a version.
};

// The functions in the files' symbol tables, Go's table and MiniDebugInfo, by address. Of several names for
// one function, the one that programs call it by comes last. A file may be null.
std::vector<Symbol> ReadSymbols(std::initializer_list<const File*> files);

// The file that was split from `file`, by its build id or its debug link, or null. `path` is where `file`
// lay under one of `roots`, which are put in front of the usual places.
std::unique_ptr<File> FindDebugFile(const File& file, const std::string& path,
                                    const std::vector<std::string>& roots);

inline bool IsMangled(std::string_view name) { return name.starts_with("_Z") || name.starts_with("_R"); }
// As C++ or Rust writes it.
std::string Demangle(const std::string& name);

class Functions {
 public:
  struct Function {
    uint64_t file_offset = 0;
    uint64_t size = 0;
    std::string name;  // Mangled; `Demangle` gives the plain one.
  };

  Functions() = default;
  // The last two are FindDebugFile's.
  Functions(const File& file, const std::string& path, const std::vector<std::string>& roots);

  // Without a name if only its rules for unwinding tell of it. Null between functions: a stripped file's
  // nearest name would be a wrong one.
  const Function* At(uint64_t file_offset) const {
    const Function* named = Within(named_, file_offset);
    return named != nullptr ? named : Within(unnamed_, file_offset);
  }
  const std::vector<Function>& all() const { return named_; }  // By offset, with every alias.

 private:
  static const Function* Within(const std::vector<Function>& list, uint64_t file_offset) {
    const auto after = std::ranges::upper_bound(list, file_offset, {}, &Function::file_offset);
    if (after == list.begin()) return nullptr;
    const Function& function = *std::prev(after);
    return file_offset - function.file_offset < function.size ? &function : nullptr;
  }

  std::vector<Function> named_;
  std::vector<Function> unnamed_;
};

}  // namespace stallscope::elf
