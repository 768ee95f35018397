// The table `waits`: each stretch that a thread spent off the CPU. Its rows are worked out as they are read.
#pragma once

#include "query/tables.h"

namespace stallscope {

SqlTable MakeWaitsTable(const Trace& trace);

}  // namespace stallscope
