// The functions of one ELF file, by where they lie in the file.
#pragma once

#include <string>
#include <vector>

#include "record/linux/posix.h"

namespace stallscope::record {

class ElfFunctions {
 public:
  struct Function {
    uint64_t file_offset = 0;
    uint64_t size = 0;
    std::string name;  // Mangled; `Demangle` gives the plain one.
  };

  // From its symbol table, else from the debug file with its build id, else from its dynamic symbols.
  explicit ElfFunctions(const Descriptor& file);

  const std::string& build_id() const { return build_id_; }
  // Null between functions: a stripped file's nearest name would be a wrong one.
  const Function* At(uint64_t file_offset) const;
  const std::vector<Function>& all() const { return functions_; }  // By offset, with every alias.

 private:
  std::string build_id_;
  std::vector<Function> functions_;
};

std::string Demangle(const std::string& name);

}  // namespace stallscope::record
