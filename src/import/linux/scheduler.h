// Switches, wake-ups and migrations. This runs for each event, so fields are resolved beforehand.
#pragma once

#include "formats/tracedat/event_format.h"
#include "import/common/cpu_scan.h"

namespace stallscope::linux_import {

// The kernel counts from -1 (deadline) down to 139 (nice 19).
inline constexpr int kLowestPriority = 139;

std::vector<WaitReason> WaitReasons();

class SwitchReader {
 public:
  explicit SwitchReader(const tracedat::EventFormat& format);

  void Read(Time ts, tracedat::Payload payload, CpuScan& scan) const {
    const ThreadId prev = scan.SlotOf(static_cast<int32_t>(payload.Int(prev_tid_)), ts);
    const ThreadId next = scan.SlotOf(static_cast<int32_t>(payload.Int(next_tid_)), ts);
    if (payload.bytes.size() >= names_end_) {
      if (prev != ThreadId::kIdle) scan.NoteName(prev, ts, payload.bytes.data() + prev_name_);
      if (next != ThreadId::kIdle) scan.NoteName(next, ts, payload.bytes.data() + next_name_);
    }
    Switch row{prev,
               next,
               PriorityOf(payload.Int(prev_priority_)),
               PriorityOf(payload.Int(next_priority_)),
               LeaveState::kRunnable,
               0};
    // The bit for "preempted" moves between kernels; it is whichever has no letter.
    if (const uint64_t state = static_cast<uint64_t>(payload.Int(state_)) & lettered_bits_; state != 0) {
      row.prev_state = (state & exit_bits_) != 0 ? LeaveState::kExited : LeaveState::kWaiting;
      row.wait_reason = reason_of_bit_[std::countr_zero((state & idle_bits_) != 0 ? idle_bits_ : state)];
      if (row.prev_state == LeaveState::kExited) scan.NoteExit(prev, ts);
    }
    scan.cpu.switches.Add(ts, row);
  }

 private:
  static Priority PriorityOf(int64_t priority) {
    return priority < -1 || priority > kLowestPriority ? kNoPriority
                                                       : static_cast<Priority>(kLowestPriority - priority);
  }
  void AddLetter(uint64_t bit, char letter);

  tracedat::FieldFormat prev_tid_, next_tid_, prev_priority_, next_priority_, state_;
  uint32_t prev_name_ = 0;
  uint32_t next_name_ = 0;
  size_t names_end_ = SIZE_MAX;
  uint64_t lettered_bits_ = 0;
  uint64_t exit_bits_ = 0;
  uint64_t idle_bits_ = 0;
  std::array<uint8_t, 64> reason_of_bit_{};
};

class WakeReader {
 public:
  WakeReader(const tracedat::EventFormat& format, WakeKind kind);

  void Read(Time ts, tracedat::Payload payload, int32_t tid, Level level, CpuScan& scan) const {
    if (success_.exists() && payload.Int(success_) == 0) return;
    Wake row{scan.SlotOf(static_cast<int32_t>(payload.Int(target_)), ts), scan.SlotOf(tid, ts),
             CpuOf(payload, to_cpu_), kind_, level};
    if (kind_ == WakeKind::kMigrated) {
      scan.cpu.wakes.Add(ts, {row.target, row.waker, CpuOf(payload, from_cpu_), WakeKind::kMovedOff, level});
    }
    scan.cpu.wakes.Add(ts, row);
  }

 private:
  static CpuIndex CpuOf(tracedat::Payload payload, const tracedat::FieldFormat& field) {
    return field.exists() ? static_cast<CpuIndex>(std::min<uint64_t>(payload.Int(field), kNoCpu)) : kNoCpu;
  }

  tracedat::FieldFormat target_, to_cpu_, from_cpu_, success_;
  WakeKind kind_;
};

// Nothing if the event is no wake-up or migration.
std::optional<WakeKind> WakeKindOf(std::string_view event);

// From an event's common_flags: TRACE_FLAG_HARDIRQ, TRACE_FLAG_NMI and TRACE_FLAG_SOFTIRQ.
inline Level LevelOf(int64_t flags) {
  if ((flags & (0x08 | 0x40)) != 0) return Level::kHardware;
  return (flags & 0x10) != 0 ? Level::kDeferred : Level::kThread;
}

}  // namespace stallscope::linux_import
