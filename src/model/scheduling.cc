#include "model/scheduling.h"

#include <bit>

namespace stallscope {

Run Cpu::RecordedRunAfter(size_t nth) const {
  const auto row_of = [this](size_t recorded) {
    const auto is_before = [&](const uint32_t& row) {
      return row <= recorded + (&row - inferred_rows.data());
    };
    return recorded + (std::ranges::partition_point(inferred_rows, is_before) - inferred_rows.begin());
  };
  const size_t opening = row_of(nth);
  Run run = RunAt(opening + 1);
  if (run.closing != nullptr) return run;
  const size_t closing = row_of(nth + 1);
  run.broken = closing < switches.size();
  run.range.end = run.broken ? switches.ts[closing] : covered.end;
  return run;
}

std::optional<size_t> Cpu::InterruptAt(Time ts) const {
  const size_t started = interrupts.CountThrough(ts);
  if (started == 0) return std::nullopt;
  for (auto row = static_cast<uint32_t>(started - 1); row != Interrupt::kOutermost;
       row = interrupts.rows[row].parent) {
    if (interrupts.rows[row].end >= ts) return row;
  }
  return std::nullopt;
}

void Cpu::AppendInterruptPieces(TimeRange range, std::vector<InterruptPiece>& pieces) const {
  size_t next = interrupts.CountThrough(range.start);
  for (Time now = range.start; now < range.end;) {
    while (next < interrupts.size() && interrupts.ts[next] <= now) ++next;
    Time until = next < interrupts.size() ? std::min(interrupts.ts[next], range.end) : range.end;
    uint32_t row = next == 0 ? Interrupt::kOutermost : static_cast<uint32_t>(next - 1);
    while (row != Interrupt::kOutermost && interrupts.rows[row].end <= now) row = interrupts.rows[row].parent;
    if (row != Interrupt::kOutermost) {
      until = std::min(until, interrupts.rows[row].end);
      pieces.push_back({{now, until}, interrupts.rows[row].source});
    }
    now = until;
  }
}

void JoinRanges(std::vector<TimeRange>& ranges) {
  std::ranges::sort(ranges, {}, &TimeRange::start);
  std::vector<TimeRange> joined;
  for (const TimeRange range : ranges) {
    if (range.empty()) continue;
    if (joined.empty() || range.start > joined.back().end) joined.push_back(range);
    joined.back().end = std::max(joined.back().end, range.end);
  }
  ranges = std::move(joined);
}

std::vector<TimeRange>::const_iterator FirstEndingAfter(const std::vector<TimeRange>& ranges, Time ts) {
  return std::ranges::upper_bound(ranges, ts, {}, &TimeRange::end);
}

bool OverlapsAny(const std::vector<TimeRange>& ranges, TimeRange range) {
  const auto first = FirstEndingAfter(ranges, range.start);
  return first != ranges.end() && first->start < range.end;
}

void ThreadIndex::Allocate(Entry highest) {
  cpu_bits_ = static_cast<int>(std::bit_width(highest.cpu));
  cpu_mask_ = (uint64_t{1} << cpu_bits_) - 1;
  low_.resize(first.back());
  if (cpu_bits_ + std::bit_width(highest.row) > 32) high_ = std::make_unique<uint16_t[]>(first.back());
}

size_t Scheduling::RunsThrough(ThreadId thread, Time ts) const {
  const size_t& first = runs_by_thread.first[Index(thread)];
  return CountNearLast(&first, RunCount(thread), [&](size_t number) {
    const auto [index, row] = runs_by_thread[first + number];
    const Cpu& cpu = cpus[index];
    return (row == 0 ? cpu.covered.start : cpu.switches.ts[row - 1]) <= ts;
  });
}

size_t Scheduling::WakesThrough(ThreadId thread, Time ts) const {
  const size_t& first = wakes_by_thread.first[Index(thread)];
  return CountNearLast(&first, WakeCount(thread), [&](size_t number) {
    const auto [cpu, row] = wakes_by_thread[first + number];
    return cpus[cpu].wakes.ts[row] <= ts;
  });
}

uint64_t Scheduling::SwitchCount() const {
  uint64_t count = 0;
  for (const Cpu& cpu : cpus) count += cpu.RecordedCount();
  return count;
}

}  // namespace stallscope
