#pragma once

#include "measure.h"

namespace stallscope::bench {

// Runs every command that reads a trace, or `only` some, on both files. The second should have about ten
// times the events.
void MeasureGrowth(const std::string& small, const std::string& large, const std::vector<Command>& only = {});

}  // namespace stallscope::bench
