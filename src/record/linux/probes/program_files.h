// The files that a command will map as it starts, so that they can be probed before it runs.
#pragma once

#include <span>

#include "record/linux/child.h"

namespace stallscope::record {

// The program, and then the libraries that the dynamic linker lists for it. None of them is run.
std::vector<std::string> FilesOfProgram(const std::string& command, const std::optional<User>& user);

// Those of the named libraries that the system has.
std::vector<std::string> SystemLibraries(std::span<const std::string_view> names);

}  // namespace stallscope::record
