#pragma once

#include <string>

namespace stallscope::symbols {

// Itanium, MSVC and Rust names. Any other comes back as it is.
std::string Demangle(const std::string& name);

}  // namespace stallscope::symbols
