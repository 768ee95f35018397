// What programs say about themselves: zones, marks and counters.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "base/time.h"
#include "model/ids.h"

namespace stallscope {

inline constexpr size_t kMaxZoneDepth = 4096;
inline constexpr uint8_t kNoCpuTime = UINT8_MAX;

struct Zone {
  TimeRange range;  // A missing end is the edge of the data.
  ThreadId thread = kNone<ThreadId>;
  StringId name{};
  uint16_t depth = 0;
  bool begin_missing = false;
  bool end_missing = false;
  bool spans_loss = false;           // Its own begin or end may have been lost, and another taken for it.
  uint8_t cpu_percent = kNoCpuTime;  // Of its length, by the thread's own CPU clock.

  bool partial() const { return begin_missing || end_missing || spans_loss; }
};

struct Zones {
  // Sorted by thread, depth and start. Zones of one thread and depth, a level, never overlap.
  Table<ZoneId, Zone> all;
  // By thread, then by depth.
  std::vector<std::vector<std::span<const Zone>>> levels;
  std::vector<StringId> frame_names;  // Of the zones that programs marked as their frames.

  const std::vector<std::span<const Zone>>& LevelsOf(ThreadId thread) const { return levels[Index(thread)]; }

  struct Piece {
    ZoneId zone;  // kNone outside all zones.
    Time since;   // The answer holds from here on.
  };
  // The innermost zone that the thread was in just before `ts`.
  Piece InnermostBefore(ThreadId thread, Time ts) const;
};

// One turn of the event loop of a page or a script, during which it answers nothing else.
struct LoopTask {
  TimeRange range;
  ThreadId thread = kNone<ThreadId>;
  ZoneId zone = kNone<ZoneId>;  // kNone if only samples show it.
};

// DevTools' name for a task, or one of Chromium's scheduler over the years.
bool IsTaskName(std::string_view zone);
// Such a zone says nothing of what the task did.
bool IsAroundEveryTask(std::string_view zone);
// PyTorch notes how long it recorded as a zone with a thread of its own.
bool IsProfilersOwn(std::string_view zone);

struct Mark {
  Time ts = 0;
  ThreadId thread = kNone<ThreadId>;
  StringId name{};
};

struct CounterValue {
  Time ts = 0;
  double value = 0;
  StringId name{};
  ProcessId process = kNone<ProcessId>;
};

}  // namespace stallscope
