// What time on a path was spent on, in terms that hold from frame to frame and from run to run: a zone by its
// name whichever thread ran it, a GPU job by its submitter and queue.
#pragma once

#include <cstdint>
#include <string>

namespace stallscope {

struct Activity {
  enum class Kind : uint8_t {
    kCpu,
    kContention,
    kInterrupt,
    kReady,
    kGpu,
    kGpuRival,
    kLaunch,
    kSleep,
    kStopped,
    kThrottled,
    kIo,
    kDisplay,  // Whole refreshes.
    kHandOver,
    kUnknown,
    kVsync,  // These two only round a frame up.
    kCap,
  };

  static constexpr uint32_t kOtherProgram = 1;

  Kind kind = Kind::kUnknown;
  uint32_t name = 0;
  uint32_t place = 0;  // A GPU queue or a display; for contention, kOtherProgram or 0.

  bool is_rounding() const { return kind >= Kind::kVsync; }
  bool is_passive() const { return kind == Kind::kSleep || kind == Kind::kIo || kind == Kind::kUnknown; }
  auto operator<=>(const Activity&) const = default;
};

// The same by names, which hold without the trace.
struct ActivityName {
  using Kind = Activity::Kind;

  Kind kind = Kind::kUnknown;
  std::string name;   // Of the zone, thread or process that it goes by. This and the next may be empty.
  std::string place;  // A GPU queue's name, or a display's number.

  bool is_on_gpu() const { return kind == Kind::kGpu || kind == Kind::kGpuRival || kind == Kind::kLaunch; }
  auto operator<=>(const ActivityName&) const = default;
};

}  // namespace stallscope
