// One line of ftrace text, as the kernel or `trace-cmd report` prints it:
//   [INSTANCE:] COMM-TID [(TGID)] [CPU] [FLAGS] SECONDS.FRACTION: EVENT: FIELDS
// With -l, trace-cmd writes the CPU without brackets and the flags right after it.
#pragma once

#include <optional>
#include <string_view>

#include "base/time.h"

namespace stallscope::ftrace {

inline constexpr size_t kLongestLine = 1 << 20;

struct Line {
  std::string_view thread_name;  // Empty if the kernel had forgotten it.
  int32_t tid = 0;
  int32_t pid = 0;  // Zero if it is not given.
  uint32_t cpu = 0;
  std::optional<uint8_t> flags;  // The interrupt bits of common_flags.
  Time ts = 0;
  bool in_ticks = false;  // The clock is a counter, printed as it is.
  std::string_view event;
  std::string_view body;
};

// False if it is no event's line. `text` has no line end.
bool ParseLine(std::string_view text, Line& line);

// For the kernel's "CPU:1 [LOST 5 EVENTS]" and trace-cmd's "CPU:1 [5 EVENTS DROPPED]".
struct Loss {
  uint32_t cpu;
  uint64_t count;  // Zero if it is not given.
};
std::optional<Loss> ParseLoss(std::string_view text);

// Blank lines, comments, headers and the frames of a stack trace.
bool IsRemark(std::string_view text);

// For a last line that has no line end: whether nothing that matters can have been cut off it.
bool IsSurelyWhole(const Line& line);

}  // namespace stallscope::ftrace
