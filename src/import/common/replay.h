// The second pass of an import: what the scans set aside goes to the families, in time order and on one
// thread. Meanwhile another does all that needs no order: it merges the next batch, takes the page faults of
// the tables that are being filled, and frees what is done with.
#pragma once

#include <deque>
#include <functional>

#include "import/common/cpu_scan.h"

namespace stallscope {

using ReplayHandler = std::function<void(Time, CpuIndex, const SetAside&)>;

// Reserved memory that the handlers will fill, at about an even pace.
struct Room {
  uintptr_t start;
  size_t bytes;
};

// A record's bytes last only as long as its handler runs. `report` gets the share that is done, and stops the
// replay with false.
void ReplaySetAside(std::deque<CpuScan>& scans, const std::vector<Room>& rooms, const ReplayHandler& handle,
                    const std::function<bool(double)>& report);

}  // namespace stallscope
