// Row numbers of the model's tables. They survive the system's reuse of its own numbers.
#pragma once

#include <cstdint>

#include "base/id.h"

namespace stallscope {

enum class StringId : uint32_t { kEmpty = 0 };
enum class ProcessId : uint32_t { kIdle = 0 };
// One idle thread stands for those of all CPUs.
enum class ThreadId : uint32_t { kIdle = 0 };
enum class ZoneId : uint32_t {};
enum class StackId : uint32_t {};
enum class SymbolTableId : uint32_t {};
enum class DiskRequestId : uint32_t {};
enum class GpuQueueId : uint32_t {};
enum class GpuContextId : uint32_t {};
enum class GpuPacketId : uint32_t {};
enum class GpuJobId : uint32_t {};
enum class DisplayId : uint32_t {};
enum class FlipId : uint32_t {};
enum class PresentId : uint32_t {};

using CpuIndex = uint16_t;
inline constexpr CpuIndex kNoCpu = UINT16_MAX;

// The system's own number for a process or thread, where the trace does not give it.
inline constexpr int32_t kUnknownId = -1;

}  // namespace stallscope
