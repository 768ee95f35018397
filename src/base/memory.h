// What the system says about memory, leaving out mapped files, whose pages it can always take back.
#pragma once

#include <cstdint>

namespace stallscope {

uint64_t OwnMemory();
// What this process can still take before the system must swap, or a container's limit ends it.
uint64_t AvailableMemory();
// Gives the system what the allocator holds free.
void ReturnFreeMemory();

}  // namespace stallscope
