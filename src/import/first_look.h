// While a large capture loads, growing parts of its start give the user something to look at.
#pragma once

#include <string>
#include <vector>

namespace stallscope {

// For TracePart::first_share, in rising order; None for small files. Where the load takes seconds, they
// add under a fortieth to it.
std::vector<double> FirstLookShares(const std::vector<std::string>& paths);

}  // namespace stallscope
