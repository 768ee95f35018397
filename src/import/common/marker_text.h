// Text that programs write as markers: atrace's "B|pid|name" family, gpuvis's tokens, or a plain mark.
#pragma once

#include <string_view>

#include "import/common/trace_builder.h"

namespace stallscope {

void ImportMarkerText(std::string_view text, ThreadId thread, Time ts, TraceBuilder& builder);

}  // namespace stallscope
