// While a large capture loads, growing parts of its start give the user something to look at.
#pragma once

#include <string>
#include <vector>

namespace stallscope {

// For TracePart::first_share, in rising order; together they cost under a fifth of the load. None for small
// files.
std::vector<double> FirstLookShares(const std::vector<std::string>& paths);

}  // namespace stallscope
