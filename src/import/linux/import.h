#pragma once

#include "import/linux/source.h"

namespace stallscope {

linux_import::OpenedSource OpenTraceDat(const InputFile& input, TraceBuilder& builder);
// Plain, in a systrace page, or from atrace.
linux_import::OpenedSource OpenFtraceText(const InputFile& input, TraceBuilder& builder);
linux_import::OpenedSource OpenPerfData(const InputFile& input, TraceBuilder& builder);

// The kernel events of all the files of one capture, in whichever containers.
Status ImportLinux(std::vector<std::unique_ptr<linux_import::Source>> opened, TraceBuilder& builder);

}  // namespace stallscope
