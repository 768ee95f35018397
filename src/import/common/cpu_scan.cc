#include "import/common/cpu_scan.h"

#include "base/system.h"

namespace stallscope {
namespace {

void LinkInterrupts(TimedRows<Interrupt>& interrupts) {
  // Windows logs an interrupt at its end, so of two that start in one tick the inner comes first.
  for (size_t row = 1; row < interrupts.size(); ++row) {
    if (interrupts.ts[row] == interrupts.ts[row - 1] &&
        interrupts.rows[row].end > interrupts.rows[row - 1].end) {
      std::swap(interrupts.rows[row], interrupts.rows[row - 1]);
    }
  }
  std::vector<uint32_t> open;
  for (uint32_t row = 0; row < interrupts.size(); ++row) {
    Interrupt& interrupt = interrupts.rows[row];
    while (!open.empty() &&
           (interrupts.rows[open.back()].end <= interrupts.ts[row] || open.size() == kMaxInterruptDepth)) {
      open.pop_back();
    }
    interrupt.parent = open.empty() ? Interrupt::kOutermost : open.back();
    open.push_back(row);
  }
}

// Two instances or sessions that both record switches log each one twice, a moment apart. A real switch
// never repeats the one before it, since it starts from the thread that that one put in.
void DropRepeats(TimedRows<Switch>& switches) {
  constexpr Duration kAMoment = 100 * kMicrosecond;
  size_t kept = 0;
  for (size_t row = 0; row < switches.size(); ++row) {
    const Switch change = switches.rows[row];
    if (kept > 0 && change.prev == switches.rows[kept - 1].prev &&
        change.next == switches.rows[kept - 1].next && switches.ts[row] - switches.ts[kept - 1] < kAMoment) {
      continue;
    }
    switches.ts[kept] = switches.ts[row];
    switches.rows[kept++] = change;
  }
  switches.ts.resize(kept);
  switches.rows.resize(kept);
}

}  // namespace

CpuScan::CpuScan(Cpu& scanned, BlobPool& all_stacks)
    : cpu(scanned), slots(1), stacks(all_stacks), places_(16) {}

ThreadId CpuScan::AddSlot(int32_t tid, Time ts) {
  slots.push_back({.tid = tid, .first = ts, .last = ts});
  size_t first_to_place = slots.size() - 1;
  if (slots.size() * 4 > places_.size()) {
    places_.assign(places_.size() * 2, {});
    first_to_place = 1;
  }
  for (size_t slot = first_to_place; slot < slots.size(); ++slot) {
    size_t at = PlaceOf(slots[slot].tid);
    while (places_[at].tid != 0) at = (at + 1) & (places_.size() - 1);
    places_[at] = {slots[slot].tid, static_cast<ThreadId>(slot)};
  }
  return static_cast<ThreadId>(slots.size() - 1);
}

void CpuScan::Rename(Sighting& seen, const uint8_t* name) {
  // What follows a name's terminating zero may be anything.
  const bool differs =
      std::strncmp(seen.name.data(), reinterpret_cast<const char*>(name), seen.name.size()) != 0;
  if (differs && seen.named != kNoTime && seen.tid != 0) superseded.push_back(seen);
  std::memcpy(seen.name.data(), name, seen.name.size());
}

void CpuScan::NoteProcess(ThreadId slot, Time ts, int32_t pid) {
  Sighting& seen = slots[Index(slot)];
  if (seen.pid != pid && seen.pid != kUnknownId && seen.tid != 0) superseded.push_back(seen);
  seen.pid = pid;
  seen.named = ts;
}

void CpuScan::NoteBlock(size_t number, size_t count) {
  constexpr size_t kParts = 16;
  if (number != 0 && number != count / kParts) return;
  size_t* before = rows_before_stream_.data();
  const auto expect = [&](auto& table) {
    if (number == 0) *before = table.size();
    const size_t more = (table.size() - *before++) * count / std::max<size_t>(number, 1);
    table.Reserve(table.size() + more + more / 32);
  };
  expect(cpu.switches);
  expect(cpu.wakes);
  expect(cpu.interrupts);
  expect(set_aside);
}

void CpuScan::Keep(Time ts, Bytes bytes, bool transient, uint16_t file, uint16_t route) {
  if (transient) return Append(ts, copies.Add(ts, bytes, route), SetAside::kCopied, file, route);
  Append(ts, bytes, SetAside::kInFile, file, route);
}

void CpuScan::DropSetAside(size_t rows) {
  if (rows - dropped_rows_ >= 8192) {  // Each discard interrupts the other cores.
    DiscardPages(&set_aside.ts[dropped_rows_], (rows - dropped_rows_) * sizeof(Time));
    DiscardPages(&set_aside.rows[dropped_rows_], (rows - dropped_rows_) * sizeof(SetAside));
    dropped_rows_ = rows;
  }
  if (rows < set_aside.size()) copies.DropBefore(set_aside.ts[rows]);
}

void CpuScan::DropSetAside() {
  set_aside = {};
  copies = {};
  stacks.Clear();
}

void CpuScan::NoteSwitchStream(TimeRange range, size_t file) {
  const auto [other_range, other_file] = std::exchange(last_switch_stream_, {range, file});
  if (other_file != file && other_range.Overlaps(range)) {
    problems.Add("overlapping_files",
                 "two files hold one CPU's switches for the same time. If they are copies or separate "
                 "recordings, merging them gives wrong results");
  }
  cpu.covered = {++switch_streams_ == 1 ? range.start : std::min(range.start, cpu.covered.start), kMaxTime};
}

void CpuScan::Finish() {
  scratch = std::vector<uint8_t>();
  stacks.Flush();
  cpu.switches.SortByTime();
  if (switch_streams_ > 1) DropRepeats(cpu.switches);
  cpu.wakes.SortByTime();
  cpu.interrupts.SortByTime();
  set_aside.SortByTime();
  LinkInterrupts(cpu.interrupts);
  JoinRanges(cpu.gaps);
  cpu.switches.ShrinkToFit();
  cpu.wakes.ShrinkToFit();
  cpu.interrupts.ShrinkToFit();
  set_aside.ShrinkToFit();
}

}  // namespace stallscope
