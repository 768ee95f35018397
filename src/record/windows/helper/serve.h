#pragma once

#include <bit>
#include <vector>

#include "record/windows/helper/etw_calls.h"

namespace stallscope::record {

// Answers the recorder's requests until it closes the pipe or dies. `words` are the name of the pipe to make
// and the recorder's pid. Gives the exit status.
int Serve(const EtwCalls& calls, const std::vector<std::string>& words);

}  // namespace stallscope::record
