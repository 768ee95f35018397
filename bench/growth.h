#pragma once

#include <string>

namespace stallscope::bench {

// Runs every command that reads a trace on both files. The second should have about ten times the events.
void MeasureGrowth(const std::string& small, const std::string& large);

}  // namespace stallscope::bench
