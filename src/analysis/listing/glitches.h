// The errors and warnings of a trace: moments that are worth a look. docs/viewer-events.md lists them.
// One pass over the model's tables; no raw event is read.
#pragma once

#include <string>
#include <vector>

#include "analysis/spans/frames.h"

namespace stallscope::listing {

struct Glitch {
  enum class Kind : uint8_t {
    kLateFrame,
    kGpuFault,
    kGpuHang,
    kLostEvents,
    kBrokenSwitch,
    kDroppedFrame,  // From here on they are warnings.
    kLongDpc,
    kLongInterrupt,
    kLongGpuJob,
    kSlowDisk,
    kOverwritten,
  };

  Kind kind = Kind::kLateFrame;
  Time ts = 0;                     // Where its line is drawn.
  std::optional<Duration> length;  // Of what went wrong.
  ThreadId thread = kNone<ThreadId>;
  std::string text;  // Plain, with names from the trace as they are.

  bool is_error() const { return kind < Kind::kDroppedFrame; }
  const char* severity() const { return is_error() ? "error" : "warning"; }
};

// As the JSON spells it: "late_frame".
std::string_view NameOf(Glitch::Kind kind);

// Sorted by time.
std::vector<Glitch> FindGlitches(const Trace& trace, const Frames& frames);

}  // namespace stallscope::listing
