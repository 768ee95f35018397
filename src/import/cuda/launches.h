// One process's CUDA or HIP calls and the work on its streams, whichever profiler recorded them. Joins work
// to its launch by correlation id, and works out what each stream and each call waited for. The rules are in
// analysis/README.md.
#pragma once

#include <vector>

#include "import/common/trace_builder.h"

namespace stallscope::cuda {

inline constexpr int64_t kNotGiven = INT64_MIN;

struct Call {
  TimeRange range;
  int64_t correlation = kNotGiven;
  ThreadId thread = kNone<ThreadId>;
  StringId name{};
};

struct Work {
  TimeRange range;
  int64_t correlation = kNotGiven;
  int64_t device = 0;
  int64_t stream = 0;
  StringId name{};
  bool is_copy = false;           // Or a memset.
  bool is_communication = false;  // Whatever its name.
  bool is_timed = true;           // Otherwise its range means nothing.
  StringId group{};               // PyTorch's process group.
};

// What the profiler adds about a call that waited.
struct WaitDetail {
  int64_t correlation = kNotGiven;
  int64_t device = kNotGiven;
  int64_t stream = kNotGiven;
  int64_t event_stream = kNotGiven;  // Where the awaited event was recorded, and by which call.
  int64_t event_correlation = kNotGiven;
  bool queue_was_full = false;
};

struct Launches {
  std::vector<Call> calls;  // These four are in any order.
  std::vector<Work> work;
  std::vector<WaitDetail> details;
  std::vector<Zone> overheads;  // Of no known thread. Each becomes a zone, inside its call if there is one.
  ProcessId process = kNone<ProcessId>;
  int32_t rank = kUnknownId;
  std::string_view device_kind = "GPU";
  const char* how_to_record_events = "";
};

void AddLaunches(Launches launches, TraceBuilder& builder, Problems& problems);

}  // namespace stallscope::cuda
