// From the paths that a user gives to their bytes.
#pragma once

#include <string>
#include <vector>

#include "base/mapped_file.h"
#include "base/result.h"

namespace stallscope {

// "-" is the standard input. A pipe is read to its end, and a file that is named twice is opened once.
Result<std::vector<InputFile>> OpenInputs(const std::vector<std::string>& paths);

}  // namespace stallscope
