// Which of the kernel's events a recording holds.
#pragma once

#include "record/helper/tracefs.h"

namespace stallscope::record {

// Enables them, and sends their formats and what this kernel lacks. An extra one that is not there is an
// error.
Status EnableEvents(const TraceBuffer& buffer, const std::vector<std::string>& extra, Outbox& outbox);

}  // namespace stallscope::record
