#pragma once

#include <string>

namespace stallscope::symbols {

// MSVC's names, and on Linux also Itanium's and Rust's. Any other comes back as it is.
std::string Demangle(const std::string& name);

// What the system's demangler makes of it, with return type and calling convention.
std::string Undecorate(const std::string& name);

}  // namespace stallscope::symbols
