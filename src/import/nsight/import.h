// The SQLite export of Nsight Systems.
#pragma once

#include "import/common/clocks.h"
#include "import/common/trace_builder.h"

namespace stallscope {

FileClock ClockOfNsight(const InputFile& file);
Status ImportNsight(const std::vector<InputFile>& files, TraceBuilder& builder);

}  // namespace stallscope
