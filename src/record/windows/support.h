// What the recorder and its helper both need of Windows.
#pragma once

#include "base/time.h"
#include "base/windows/win32.h"

namespace stallscope::record {

using win32::Handle;
using win32::Narrow;
using win32::Own;
using win32::Widen;

inline bool HasEnded(const Handle& process, DWORD milliseconds = 0) {
  return WaitForSingleObject(process.get(), milliseconds) == WAIT_OBJECT_0;
}

// "WHAT: Access is denied (error 5)".
Error SystemError(std::string_view what, DWORD code = GetLastError());

// The performance counter, which is also the sessions' clock.
int64_t Ticks();
Time TimeOfTicks(int64_t ticks);
inline Time Now() { return TimeOfTicks(Ticks()); }

GUID RandomGuid();
// 32 hexadecimal digits.
std::string DigitsOf(const GUID& guid);

}  // namespace stallscope::record
