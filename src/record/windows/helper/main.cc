// stallscope-helper.exe PIPE PID: the part of the recorder that runs as administrator.
#include "record/windows/helper/serve.h"

int main(int count, char** words) {
  // Wine has no TraceQueryInformation, and would end the helper at the call.
  const auto query = std::bit_cast<decltype(&TraceQueryInformation)>(
      GetProcAddress(GetModuleHandleW(L"advapi32.dll"), "TraceQueryInformation"));
  return stallscope::record::Serve(
      {StartTraceW, ControlTraceW, EnableTraceEx2, QueryAllTracesW, TraceSetInformation, query, OpenTraceW,
       ProcessTrace, CloseTrace, AdjustTokenPrivileges, ImpersonateNamedPipeClient, RevertToSelf},
      {words + 1, words + count});
}
