// Late frames of which the trace tells no cause, and what it does show of them.
#pragma once

#include "analysis/causes/cause.h"

namespace stallscope {

// Nothing says why, nor even in which zone or call. Only a better recording helps, so all of these are one
// finding.
bool IsUnexplained(const Cause& cause);

// For most of an unexplained delay, its thread handed the GPU nothing.
struct GraphicsPause {
  TimeRange range;
  bool is_in_present = false;        // It was inside one call to present. Otherwise it was between two calls.
  std::optional<Duration> gpu_time;  // For how long the GPU had anybody's work, if the trace has its jobs.
};

// Takes a pass over the trace's packets, jobs and presents.
std::optional<GraphicsPause> FindGraphicsPause(const Trace& trace, const Cause& cause);

}  // namespace stallscope
