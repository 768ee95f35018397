// What the Perfetto and Chrome JSON exports share: one walk over the model says what there is, and a writer
// says it in its own format.
#pragma once

#include <functional>

#include "base/field.h"
#include "export/export.h"
#include "export/numbers.h"

namespace stallscope::exporting {

struct Track {
  enum class Kind : uint8_t { kThread, kAsync, kOwn };

  Kind kind = Kind::kOwn;
  ThreadId thread = kNone<ThreadId>;
  std::string group;  // This and the name are for kOwn.
  std::string name;
  uint32_t lane = 0;  // The slices of one lane nest.

  auto operator<=>(const Track&) const = default;
};

struct Slice {
  enum class Shape : uint8_t { kWhole, kInstant, kOpen };

  TimeRange range;
  std::string_view name;
  std::string_view category;
  Fields arguments;
  Shape shape = Shape::kWhole;
};

struct Moment {
  Track track;
  Time ts = 0;
};

class TrackWriter {
 public:
  virtual ~TrackWriter() = default;

  // These come first. `since` tells it from others with its number.
  virtual void AddProcess(ProcessId process, Time since) = 0;
  virtual void AddThread(ThreadId thread, Time since) = 0;
  // A track's slices come by their starts, outer before inner.
  virtual void AddSlice(const Track& track, const Slice& slice) = 0;
  virtual void AddArrow(const Moment& from, const Moment& to, std::string_view name) = 0;
  virtual void AddCounter(const CounterValue& value) = 0;
};

void WriteTracks(const Request& request, TrackWriter& writer);

// One of Linux's scheduler events. Those of other systems are put in its terms.
struct KernelEvent {
  struct Task {
    ThreadId thread = kNone<ThreadId>;
    int32_t tid = kUnknownId;
    int priority = 120;
    std::string_view name;  // At most 15 bytes, as the kernel keeps it.
  };
  enum class Kind : uint8_t { kSwitch, kWaking, kWakeup, kWakeupNew, kMigrate, kNewTask };

  Kind kind = Kind::kSwitch;
  Time ts = 0;
  CpuIndex cpu = 0;
  Level level = Level::kThread;
  Task running;
  Task other;        // Who comes next, is woken, moves or is created.
  char state = 'R';  // That `running` leaves in.
  int from_cpu = -1;
  int to_cpu = -1;
  uint64_t clone_flags = 0;
};

// CPU by CPU, each in time order. A range starts with the threads that were running or ready by then.
void ListKernelEvents(const Request& request, const std::function<void(const KernelEvent&)>& add);

}  // namespace stallscope::exporting
