// Chrome's trace event format, and PyTorch's use of it.
#pragma once

#include "import/common/clocks.h"
#include "import/common/trace_builder.h"

namespace stallscope {

FileClock ClockOfChromeJson(const InputFile& file);
Status ImportChromeJson(const std::vector<InputFile>& files, TraceBuilder& builder);

}  // namespace stallscope
