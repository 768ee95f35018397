// Reaches into another process. The helper does this for the recorder where that takes root, as it does for
// most containers.
#pragma once

#include "record/linux/posix.h"

namespace stallscope::record {

// The regular file that is mapped at exactly these addresses, also if it has been deleted.
Descriptor OpenMapping(int32_t pid, uint64_t start, uint64_t end);

// The memory of stallscope.h that this process made; a forked child holds its parent's too.
Descriptor OpenMarkerMemory(int32_t pid);

// On the first free one of the sockets that stallscope.h tries.
Descriptor ListenForMarkers();
// The same in the network namespace of `pid`.
Descriptor ListenForMarkersBeside(int32_t pid);

// The number that a task has in its own PID namespace, from its folder in /proc.
int32_t OwnNumberOf(const std::filesystem::path& task);

}  // namespace stallscope::record
