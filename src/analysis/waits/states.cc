#include "analysis/waits/states.h"

namespace stallscope {

std::string_view NameOf(WaitKind kind) {
  constexpr std::string_view kNames[] = {"unknown", "preempted", "yield",      "throttled", "stopped",
                                         "sleep",   "lock",      "condition",  "thread",    "peer",
                                         "file",    "device",    "page_fault", "reclaim",   "window_message",
                                         "gpu",     "display"};
  return kNames[static_cast<size_t>(kind)];
}

std::string_view NameOf(PathState state) {
  constexpr std::string_view kNames[] = {"running", "contention", "ready",     "interrupt", "sleep",
                                         "io",      "gpu",        "gpu_queue", "vsync",     "unknown"};
  return kNames[static_cast<size_t>(state)];
}

}  // namespace stallscope
