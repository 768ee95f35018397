#include <llvm/Demangle/Demangle.h>

#include "symbols/demangle.h"

namespace stallscope::symbols {

std::string Undecorate(const std::string& name) { return llvm::demangle(name); }

}  // namespace stallscope::symbols
