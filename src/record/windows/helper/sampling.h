// The interval between samples. It is one setting for the whole system, and outlasts any session.
#pragma once

#include "record/windows/helper/session.h"

namespace stallscope::record {

// Sampling, and changing the interval, need this. It ends with the process.
Status EnableProfilingPrivilege(const EtwCalls& calls);

Result<ULONG> QueryInterval(const EtwCalls& calls);
Status SetInterval(const EtwCalls& calls, ULONG interval);
// Unless someone has set another interval since.
void UndoChange(const EtwCalls& calls, IntervalChange change);

// The nearest that Windows allows.
ULONG IntervalFor(uint32_t samples_per_second);
uint32_t RateOf(ULONG interval);

}  // namespace stallscope::record
