#pragma once

#include "import/linux/source.h"

namespace stallscope {

linux_import::OpenedSource OpenPerfetto(const InputFile& input, TraceBuilder& builder);

}  // namespace stallscope
