// While a large capture loads, growing parts of its start give the user something to look at.
#pragma once

#include <vector>

#include "base/mapped_file.h"

namespace stallscope {

// For TracePart::first_share, in rising order; none for small files.
std::vector<double> FirstLookShares(const std::vector<InputFile>& files);

}  // namespace stallscope
