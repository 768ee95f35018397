// The demo: a game at 60 Hz with one stalled frame. AppMain readies Loader, Loader readies two workers
// that are pinned to one core, and AppMain waits for both.
#pragma once

#include "builders/scenario.h"

namespace stallscope::demo {

inline constexpr int32_t kGame = 4200;
inline constexpr int32_t kAppMain = 4204;
inline constexpr int32_t kLoader = 4208;
inline constexpr int32_t kWorkerH1 = 4212;
inline constexpr int32_t kWorker = 4216;
inline constexpr uint32_t kSharedCpu = 4;

// The stalled MainLoop zone, and the moments inside it, counted from its start.
inline constexpr Duration kPeriod = 16'666'600;
inline constexpr Time kStallStart = 12 * kPeriod + kMillisecond;
inline constexpr Duration kLoaderReadied = 3'000 * kMicrosecond;
inline constexpr Duration kWorkersReadied = 7'000 * kMicrosecond;
inline constexpr Duration kFirstWorkerDone = 16'000 * kMicrosecond;
inline constexpr Duration kAppMainReadied = 22'000 * kMicrosecond;
inline constexpr Duration kStallLength = 25'000 * kMicrosecond;
// From a wake-up until the thread runs on an idle core.
inline constexpr Duration kLatency = 20 * kMicrosecond;

builders::Scenario MakeDemo();

}  // namespace stallscope::demo
