#include <llvm/Demangle/Demangle.h>

#include "formats/elf/functions.h"
#include "symbols/demangle.h"

namespace stallscope::symbols {

std::string Undecorate(const std::string& name) {
  return name.starts_with("_Z") ? elf::Demangle(name) : llvm::demangle(name);
}

}  // namespace stallscope::symbols
