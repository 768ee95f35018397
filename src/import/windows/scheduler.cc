#include "import/windows/scheduler.h"

#include <fmt/core.h>

#include "formats/etl/schema_sources.h"

#include <unordered_map>

namespace stallscope::windows_import {
namespace {

constexpr uint8_t kWaitingState = 5;

// A compact switch packs wait reasons and states into one number: the states follow the last reason.
uint8_t WaitReasonCountOf(uint32_t windows_build) {
  if (windows_build < 9200) return 37;
  if (windows_build < 16299) return 39;
  if (windows_build < 20348) return 40;
  return windows_build < 26100 ? 42 : 43;
}

}  // namespace

std::vector<WaitReason> WaitReasons() {
  std::vector<WaitReason> reasons;
  for (const auto& [number, name] :
       etl::FindBuiltinMap(etl::kGuidOfGroup[etl::kThreadGroup], "WaitReason")->names)
    reasons.push_back({name, name.ends_with("DelayExecution")});
  while (reasons.size() <= UINT8_MAX) reasons.push_back({fmt::format("wait reason {}", reasons.size())});
  return reasons;
}

void MarkSwapIns(const std::vector<std::vector<SwappedOut>>& swapped_out,
                 const std::vector<CpuScan*>& scans) {
  // Of what happened at one time, in this order.
  enum class Kind : uint8_t { kWoken, kWasOut, kRan };
  struct Moment {
    Time ts;
    Kind kind;
    Wake* wake = nullptr;
  };
  std::unordered_map<int32_t, std::vector<Moment>> by_tid;
  for (const std::vector<SwappedOut>& of_cpu : swapped_out) {
    for (const auto [tid, ts] : of_cpu) by_tid[tid].push_back({ts, Kind::kWasOut});
  }
  by_tid.erase(0);
  if (by_tid.empty()) return;
  for (CpuScan* scan : scans) {
    std::vector<std::vector<Moment>*> by_slot;
    for (const Sighting& slot : scan->slots) {
      const auto found = by_tid.find(slot.tid);
      by_slot.push_back(found == by_tid.end() ? nullptr : &found->second);
    }
    const auto add = [&](ThreadId slot, Moment moment) {
      if (slot != kNone<ThreadId> && by_slot[Index(slot)] != nullptr) by_slot[Index(slot)]->push_back(moment);
    };
    Cpu& cpu = scan->cpu;
    for (size_t row = 0; row < cpu.wakes.size(); ++row)
      add(cpu.wakes.rows[row].target, {cpu.wakes.ts[row], Kind::kWoken, &cpu.wakes.rows[row]});
    for (size_t row = 0; row < cpu.switches.size(); ++row)
      add(cpu.switches.rows[row].next, {cpu.switches.ts[row], Kind::kRan});
  }
  for (auto& [tid, moments] : by_tid) {
    std::ranges::sort(moments, {}, [](const Moment& moment) { return std::pair(moment.ts, moment.kind); });
    bool is_out = false;
    for (const Moment& moment : moments) {
      if (moment.kind == Kind::kWoken && is_out) moment.wake->kind = WakeKind::kQueued;
      is_out = moment.kind == Kind::kWasOut;
    }
  }
}

SchedulerReader::SchedulerReader(CpuScan& scan, const etl::Clock& clock, uint32_t windows_build,
                                 TimeRange part, std::vector<SwappedOut>& swapped_out)
    : scan_(scan),
      clock_(clock),
      part_(part),
      swapped_out_(swapped_out),
      wait_reason_count_(WaitReasonCountOf(windows_build)) {}

// PERFINFO_CCSWAP_BUFFER and its four forms of packet. Each names only the thread that leaves.
bool SchedulerReader::ReadBatch(Bytes payload) {
  ByteReader reader(payload);
  uint64_t ticks = reader.U64();
  const auto tids = reader.Read<std::array<int32_t, 16>>();
  const auto base_priorities = reader.Read<std::array<uint8_t, 16>>();
  has_batches_ = true;
  while (reader.remaining() >= 2) {
    const int form = reader.rest()[0] & 3;
    const uint32_t word = (form == 0 ? reader.U16() : reader.U32()) >> 2;
    const uint32_t second = form == 3 ? reader.U32() : 0;
    ticks += form == 2 ? word >> 13 : word;
    const Time ts = clock_.ToTime(static_cast<int64_t>(ticks));
    if (!reader.ok() || ts == kNoTime) break;
    Switch row{ThreadId::kIdle, kNone<ThreadId>, 0, kNoPriority, LeaveState::kRunnable, 0};
    if (form >= 2) {
      const uint32_t entry = (form == 2 ? word : second) & 15;
      const uint8_t code = (form == 2 ? word >> 7 : second >> 4) & 63;
      row.prev = scan_.SlotOf(tids[entry], ts);
      row.prev_priority =
          PriorityOf(form == 2 ? base_priorities[entry] + ((word >> 4) & 7) : (second >> 10) & 31);
      row.prev_state = StateOf(code < wait_reason_count_ ? kWaitingState : code - wait_reason_count_);
      row.wait_reason = code < wait_reason_count_ ? code : 0;
    } else if (form == 0 && word == 0 &&
               std::ranges::all_of(Slice(reader.rest(), 0, 8), [](uint8_t byte) { return byte == 0; })) {
      break;  // Padding: idle cannot leave a CPU twice in a row.
    }
    if (part_.Contains(ts)) scan_.cpu.switches.Add(ts, row);
  }
  return true;
}

// Logged at its end, with its start in the payload. images.cc names the routine.
bool SchedulerReader::ReadInterrupt(const etl::Record& record, Time ts) {
  const bool is_isr = record.id == 50 || record.id == 67;
  if (!is_isr && record.id != 66 && record.id != 68 && record.id != 69) return false;
  ByteReader reader(record.payload);
  const Time start = clock_.ToTime(reader.I64());
  const uint64_t routine = reader.Word(record.pointer_size);
  if (!reader.ok() || start == kNoTime || start > ts) {
    scan_.problems.Add("damaged_event", "a DPC or ISR has no usable start time");
    return true;
  }
  const uint32_t source = scan_.InterruptSourceOf(static_cast<uint8_t>(record.id), routine, [&] {
    const bool is_timer = record.id == 69;
    return InterruptSource{is_isr ? Level::kHardware : Level::kDeferred,
                           is_timer ? InterruptSource::Origin::kTimer : InterruptSource::Origin::kDevice,
                           routine, is_isr ? "an ISR" : (is_timer ? "a timer DPC" : "a DPC")};
  });
  scan_.cpu.interrupts.Add(start, {ts, source, Interrupt::kOutermost});
  return true;
}

void SchedulerReader::Finish() {
  TimedRows<Switch>& switches = scan_.cpu.switches;
  if (has_batches_) {
    switches.SortByTime();
    JoinRanges(scan_.cpu.gaps);
    for (size_t row = 0; row + 1 < switches.size(); ++row) {
      Switch& change = switches.rows[row];
      if (change.next != kNone<ThreadId> ||
          OverlapsAny(scan_.cpu.gaps, {switches.ts[row], switches.ts[row + 1]}))
        continue;
      change.next = switches.rows[row + 1].prev;
      change.next_priority = switches.rows[row + 1].prev_priority;
    }
  }
  // The order of records tells who was running, unless the switches came later, in a batch.
  if (!unattributed_wakes_.empty()) switches.SortByTime();
  for (const uint32_t row : unattributed_wakes_) {
    ThreadId& waker = scan_.cpu.wakes.rows[row].waker;
    if (waker != kNone<ThreadId> && !has_batches_) continue;
    const size_t next = switches.CountBefore(scan_.cpu.wakes.ts[row]);
    waker = next < switches.size() ? switches.rows[next].prev : kNone<ThreadId>;
  }
}

}  // namespace stallscope::windows_import
