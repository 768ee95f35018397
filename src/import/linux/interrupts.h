// Hard interrupts, softirqs and timers, from their entry and exit events.
#pragma once

#include <optional>

#include "formats/tracedat/decode.h"
#include "import/common/cpu_scan.h"

namespace stallscope::linux_import {

struct InterruptEvent {
  enum class Kind : uint8_t { kIrq, kSoftirq, kHrtimer, kWheelTimer, kVector };

  Kind kind;
  bool is_entry;
  tracedat::FieldFormat number;
  tracedat::FieldFormat name;
  std::string_view event;
};

// Nothing if the event is of another family.
std::optional<InterruptEvent> InterruptEventOf(const tracedat::EventFormat& format);

// Follows one stream's nesting. An interrupt whose exit is missing lasts only until the last event that
// was seen inside it.
class InterruptTracker {
 public:
  InterruptTracker(CpuScan& scan, const tracedat::Decoder& decoder) : scan_(scan), decoder_(decoder) {}

  void Read(const InterruptEvent& event, Time ts, const tracedat::Payload& payload, Level level);

  // Any other event, logged at `level`.
  void Pass(Time ts, Level level) {
    if (!open_.empty()) [[unlikely]] {
      PassWhileOpen(ts, level);
    }
  }
  // For a record without flags: the level of whatever is in progress, or that this entry or exit implies.
  Level PresumedLevel() const { return open_.empty() ? Level::kThread : open_.back().level; }
  Level PresumedLevel(const InterruptEvent& event) const;
  void Forget() { open_.clear(); }

 private:
  struct Open {
    InterruptEvent::Kind kind;
    Level level;
    size_t row;
  };

  void PassWhileOpen(Time ts, Level level);
  void ExtendOpen(Time ts);
  InterruptSource Describe(const InterruptEvent& event, const tracedat::Payload& payload, Level level) const;

  CpuScan& scan_;
  const tracedat::Decoder& decoder_;
  std::vector<Open> open_;
};

}  // namespace stallscope::linux_import
