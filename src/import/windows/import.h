#pragma once

#include "import/common/trace_builder.h"

namespace stallscope {

Status ImportEtl(const std::vector<InputFile>& files, TraceBuilder& builder);

}  // namespace stallscope
