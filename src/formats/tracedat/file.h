// trace-cmd's trace.dat, versions 6 and 7 (trace-cmd.dat.v6(5) and trace-cmd.dat.v7(5)).
// Opening reads the descriptions and finds the data; it touches no page of events.
#pragma once

#include <list>
#include <string>
#include <vector>

#include "base/problems.h"
#include "base/result.h"
#include "base/time.h"
#include "formats/limits.h"
#include "formats/tracedat/compression.h"
#include "formats/tracedat/event_format.h"

namespace stallscope::tracedat {

inline constexpr uint32_t kMaxPageSize = 16 << 20;
inline constexpr uint32_t kMaxChunkSize = 64 << 20;
inline constexpr uint32_t kMaxSectionSize = 256 << 20;

// One CPU's ring buffer in one instance.
struct Stream {
  std::string instance;
  std::string clock;
  uint32_t cpu = 0;
  uint32_t page_size = 0;
  std::vector<Stored> blocks;  // Whole pages, in order; the last may be cut.
  bool cut = false;            // The file ends before the stream does.
};

struct File {
  File() = default;
  File(File&&) noexcept = default;  // Not copied, since the views below point into `expanded`.

  Bytes bytes;
  int version = 0;
  bool big_endian = false;
  uint32_t long_size = 8;  // The kernel's.
  uint32_t page_size = 0;
  uint32_t page_data_offset = 16;
  uint32_t cpu_count = 0;
  std::string uname;
  std::string clock;
  uint32_t tsc_multiplier = 0;  // Zero unless times are cycles that the file says how to convert.
  uint32_t tsc_shift = 0;
  int64_t time_offset = 0;
  uint64_t dropped_events = 0;  // By the kernel's own statistics.

  std::vector<EventFormat> formats;
  Stored kernel_symbols;  // Large, and seldom needed. If compressed, it starts with its 32-bit size.
  std::string_view printk_formats;
  std::string_view thread_names;      // Lines of "TID NAME".
  std::string_view thread_processes;  // Lines of "TID PID"; only gpuvis's trace-cmd writes them.
  uint32_t recording_version = 0;     // Zero unless Stallscope recorded it.
  std::vector<Bytes> notes;           // See notes.h.
  std::vector<Stream> streams;
  Problems problems;
  std::list<std::vector<uint8_t>> expanded;
  uint64_t expansion_left = uint64_t{2} * kMaxSectionSize;

  // Out of range if the result is not within +-kMaxTime.
  Time ToNanoseconds(uint64_t stamp) const {
    if (tsc_multiplier != 0) [[unlikely]] {
      const uint64_t low = ((stamp & UINT32_MAX) * tsc_multiplier) >> tsc_shift;
      stamp = low + (((stamp >> 32) * tsc_multiplier) << (32 - tsc_shift));
    }
    return static_cast<Time>(stamp + static_cast<uint64_t>(time_offset));
  }
};

// True also for the journal of a recording, which opens as the trace.dat that it would become.
bool IsTraceDat(Bytes bytes);

// The result points into `bytes`.
Result<File> Open(Bytes bytes);

}  // namespace stallscope::tracedat
