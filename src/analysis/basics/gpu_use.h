// Who kept the GPU busy. Jobs that run at once, on several engines or streams, count once.
#pragma once

#include <string>
#include <vector>

#include "model/trace.h"

namespace stallscope {

struct GpuUser {
  std::string name;  // Empty for work whose owner the trace does not name.
  Duration time = 0;
};

// The busiest first. Each is a process, or a user where the driver tells only their totals.
std::vector<GpuUser> FindGpuUsers(const Trace& trace);

// For how long any engine had a job.
Duration GpuTimeWithin(const Gpu& gpu, TimeRange range);

// Whether the GPU takes turns among queues by itself, so that a job's time includes the turns of others.
bool SharesEngines(const Gpu& gpu);

}  // namespace stallscope
