// Switches, wake-ups and migrations. This runs for each event, so fields are resolved beforehand.
#pragma once

#include "formats/tracedat/event_format.h"
#include "import/common/cpu_scan.h"

namespace stallscope::linux_import {

// The kernel counts from -1 (deadline) down to 139 (nice 19).
inline constexpr int kLowestPriority = 139;

std::vector<WaitReason> WaitReasons();

// Reads N fields of one event type as 32-bit numbers. Where all are at least that wide, as in every
// kernel so far, one check of the record's size covers them.
template <size_t N>
class Words {
 public:
  Words(const tracedat::EventFormat& format, const std::array<std::string_view, N>& names, bool big_endian) {
    for (size_t i = 0; i < N; ++i) {
      fields_[i] = format.Find(names[i]);
      const bool is_word = !big_endian && (fields_[i].size == 4 || fields_[i].size == 8);
      direct_from_ = std::max(direct_from_, is_word ? size_t{fields_[i].offset} + 4 : SIZE_MAX);
    }
  }

  // A field that the event lacks is -1.
  std::array<int32_t, N> Read(const tracedat::Payload& payload) const {
    return Read(payload, std::make_index_sequence<N>());
  }

 private:
  template <size_t... I>
  std::array<int32_t, N> Read(const tracedat::Payload& payload, std::index_sequence<I...> /*indexes*/) const {
    if (payload.bytes.size() >= direct_from_) [[likely]] {
      return {Load<int32_t>(payload.bytes.data() + fields_[I].offset)...};
    }
    return {(fields_[I].exists() ? static_cast<int32_t>(payload.Int(fields_[I])) : -1)...};
  }

  std::array<tracedat::FieldFormat, N> fields_;
  size_t direct_from_ = 0;
};

class SwitchReader {
 public:
  SwitchReader(const tracedat::EventFormat& format, bool big_endian);

  void Read(Time ts, const tracedat::Payload& payload, CpuScan& scan, AuthorWatch& authors) const {
    const auto [prev_tid, next_tid, prev_priority, next_priority, raw_state] = words_.Read(payload);
    authors.OnSwitch(prev_tid, next_tid);
    const ThreadId prev = scan.SlotOf(prev_tid, ts);
    const ThreadId next = scan.SlotOf(next_tid, ts);
    if (payload.bytes.size() >= names_end_) {
      if (prev != ThreadId::kIdle) scan.NoteName(prev, ts, payload.bytes.data() + prev_name_);
      if (next != ThreadId::kIdle) scan.NoteName(next, ts, payload.bytes.data() + next_name_);
    }
    LeaveState leaves = LeaveState::kRunnable;
    uint8_t reason = 0;
    // The bit for "preempted" moves between kernels; it is whichever has no letter.
    if (const uint64_t state = static_cast<uint32_t>(raw_state) & lettered_bits_; state != 0) {
      leaves = (state & exit_bits_) != 0 ? LeaveState::kExited : LeaveState::kWaiting;
      reason = reason_of_bit_[std::countr_zero((state & idle_bits_) != 0 ? idle_bits_ : state)];
      if (leaves == LeaveState::kExited) scan.NoteExit(prev, ts);
    }
    scan.cpu.switches.Add(ts,
                          {prev, next, PriorityOf(prev_priority), PriorityOf(next_priority), leaves, reason});
  }

 private:
  static Priority PriorityOf(int32_t priority) {
    return priority < -1 || priority > kLowestPriority ? kNoPriority
                                                       : static_cast<Priority>(kLowestPriority - priority);
  }
  void AddLetter(uint64_t bit, char letter);

  Words<5> words_;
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
  WakeReader(const tracedat::EventFormat& format, WakeKind kind, bool big_endian);

  void Read(Time ts, const tracedat::Payload& payload, Level level, CpuScan& scan) const {
    if (success_.exists() && payload.Int(success_) == 0) return;
    const auto [waker_tid, target_tid, to_cpu] = words_.Read(payload);
    const ThreadId target = scan.SlotOf(target_tid, ts);
    const ThreadId waker = scan.SlotOf(waker_tid, ts);
    if (kind_ == WakeKind::kMigrated && from_cpu_.exists()) {
      scan.cpu.wakes.Add(ts, {target, waker, CpuOf(payload.Int(from_cpu_)), WakeKind::kMovedOff, level});
    }
    scan.cpu.wakes.Add(ts, {target, waker, CpuOf(to_cpu), kind_, level});
  }

 private:
  static CpuIndex CpuOf(int64_t number) { return static_cast<CpuIndex>(std::min<uint64_t>(number, kNoCpu)); }

  Words<3> words_;
  tracedat::FieldFormat from_cpu_;
  tracedat::FieldFormat success_;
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
