// The calls by which the helper changes the system. The tests put a fake of ETW behind them.
#pragma once

// clang-format off: each needs those before it.
#include "record/windows/support.h"
#include <wmistr.h>
#include <evntrace.h>
#include <evntcons.h>
// clang-format on

namespace stallscope::record {

struct EtwCalls {
  decltype(&StartTraceW) start_trace;
  decltype(&ControlTraceW) control_trace;
  decltype(&EnableTraceEx2) enable_trace;
  decltype(&QueryAllTracesW) query_all_traces;
  decltype(&TraceSetInformation) set_information;
  decltype(&TraceQueryInformation) query_information;  // Null under Wine.
  decltype(&OpenTraceW) open_trace;
  decltype(&ProcessTrace) process_trace;
  decltype(&CloseTrace) close_trace;
  decltype(&AdjustTokenPrivileges) adjust_privileges;
  decltype(&ImpersonateNamedPipeClient) impersonate_client;
  decltype(&RevertToSelf) revert_to_self;
};

}  // namespace stallscope::record
