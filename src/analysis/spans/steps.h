// Whether a loop that launches work on CUDA's streams is bound by the GPU, step by step. Its terms are those
// of docs/guides/training.md.
#pragma once

#include <array>

#include "analysis/spans/bound.h"
#include "analysis/spans/frames.h"

namespace stallscope {

// What the process's GPUs did. Where several things are true at once, the first counts.
enum class DeviceState : uint8_t { kCompute, kCommunication, kCopy, kBetweenJobs, kStarved };
// Where the critical path was.
enum class PathPart : uint8_t { kCpu, kOffCore, kGpu, kLaunch, kOther };

// As the JSON spells them: "between_jobs", "off_core".
std::string_view NameOf(DeviceState state);
std::string_view NameOf(PathPart part);

struct Step {
  std::optional<size_t> frame;  // Without one it is all of the process's time with the GPU.
  ProcessId process = kNone<ProcessId>;
  PathTarget target;
  Bound bound = Bound::kUnknown;
  // Each of the two adds up to the step's length.
  std::array<Duration, 5> device{};
  std::array<Duration, 5> path{};
  Duration unseen =
      0;  // Of the path: waits for the GPU while the trace has no job on it to account for them.
  bool may_lack_jobs = false;   // Then a GPU that was busy looks starved.
  Duration starved_before = 0;  // Since the last step ended. Not measured if the user named the steps.
};

// One for each whole frame of a process that has streams; one for each such process if there are no frames.
std::vector<Step> FindSteps(const Trace& trace, const Frames& frames);

// Some steps, added up.
struct LoopSummary {
  ProcessId process = kNone<ProcessId>;
  Bound bound = Bound::kUnknown;
  size_t steps = 0;
  size_t steps_so_bound = 0;
  Duration length = 0;
  std::array<Duration, 5> device{};
  std::array<Duration, 5> path{};
  Duration unseen = 0;
  bool may_lack_jobs = false;
  Duration waited_before = 0;  // The first step, for work from before the trace. It is no part of `length`.
  // Nor is the time between steps. If that is usual and long, the steps do not tell what limits the loop.
  Duration between = 0;
  StringId between_zone{};  // That has most of it.
  bool is_mostly_between = false;
  Duration overhead = 0;  // Of the profiler or the driver.
  StringId largest_overhead{};
  Duration waited_for_ranks = 0;  // In collectives.
  StringId largest_zone{};        // Of the path's time on the CPU, if it is bound by that.
  double largest_zone_share = 0;
  std::string largest_kernel;  // Only if it is bound by the GPU.
  Duration largest_kernel_time = 0;
};
// `steps` are of one process, and not none.
LoopSummary JudgeLoop(const Trace& trace, const std::vector<Step>& steps);

}  // namespace stallscope
