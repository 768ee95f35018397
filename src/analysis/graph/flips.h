// What a flip waited for, and who waited for it. Windows logs the request. Linux does not, but the kernel
// worker that commits a flip sleeps until it is shown, and the thread that woke that worker asked for it.
#pragma once

#include "analysis/waits/waits.h"

namespace stallscope {

struct FlipSource {
  ThreadId thread = kNone<ThreadId>;  // Who asked for it.
  Time requested = kNoTime;
  GpuJobId job = kNone<GpuJobId>;
  FlipId ahead = kNone<FlipId>;       // It had to let this one be shown first.
  ThreadId worker = kNone<ThreadId>;  // It handed the picture to the display, at `ready`.
  Time ready = kNoTime;               // When the last of all those had happened.
  std::optional<Wait> waiter;         // The wait of a program's thread that the flip ended.
  bool inferred = false;              // The request is where `waiter` blocked.
};

FlipSource SourceOf(const Trace& trace, FlipId id);

// The part of a wait for `display` that whole refreshes took. The rest only rounds up to a vsync.
Duration WholeRefreshesWithin(const Display& display, TimeRange wait);

// When nothing but the display kept the picture from the screen, as far as the trace says.
Time ReadyTimeOf(const Trace& trace, const Present& present);
// The same, but a swap must also have returned, since that is where the display holds a program back.
Time DoneTimeOf(const Trace& trace, const Present& present);

}  // namespace stallscope
