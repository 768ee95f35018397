#include <windows.h>
// After windows.h.
#include <malloc.h>
#include <psapi.h>

#include <algorithm>

#include "base/memory.h"

namespace stallscope {

uint64_t OwnMemory() {
  PROCESS_MEMORY_COUNTERS counters{};
  GetProcessMemoryInfo(GetCurrentProcess(), &counters, sizeof counters);
  return counters.PagefileUsage;
}

uint64_t AvailableMemory() {
  MEMORYSTATUSEX status{.dwLength = sizeof status};
  return GlobalMemoryStatusEx(&status) != 0 ? std::min(status.ullAvailPhys, status.ullAvailPageFile)
                                            : UINT64_MAX;
}

void ReturnFreeMemory() { _heapmin(); }

}  // namespace stallscope
