#include "import/common/thread_index.h"

#include <numeric>
#include <span>

#include "base/bytes.h"
#include "base/parallel.h"
#include "import/common/merge.h"

namespace stallscope {
namespace {

// `entries_of(cpu, row, add)` calls `add(thread, entry)` for each entry that a row of `table` makes.
// Counting first lets every entry be written once, in its final place.
template <typename Row, typename EntriesOf>
ThreadIndex BuildIndex(const Scheduling& scheduling, size_t thread_count, TimedRows<Row> Cpu::* table,
                       EntriesOf entries_of) {
  const auto is_indexed = [](ThreadId thread) {
    return thread != ThreadId::kIdle && thread != kNone<ThreadId>;
  };
  ThreadIndex index;
  index.first.assign(thread_count + 1, 0);
  std::vector<std::span<const Time>> times;
  std::vector<const Cpu*> cpus;
  for (const Cpu& cpu : scheduling.cpus) {
    const TimedRows<Row>& rows = cpu.*table;
    if (rows.empty()) continue;
    times.emplace_back(rows.ts.begin(), rows.size());
    cpus.push_back(&cpu);
    for (size_t row = 0; row < rows.size(); ++row) {
      entries_of(cpu, row, [&](ThreadId thread, size_t) {
        if (is_indexed(thread)) ++index.first[Index(thread) + 1];
      });
    }
  }
  std::partial_sum(index.first.begin(), index.first.end(), index.first.begin());
  index.cpus.resize(index.first.back());
  index.rows.resize(index.first.back());
  std::vector<size_t> next = index.first;
  MergeByTime(times, [&](size_t list, size_t row) {
    const Cpu& cpu = *cpus[list];
    const TimedRows<Row>& rows = cpu.*table;
    const size_t soon = std::min(row + 24, rows.size() - 1);
    Prefetch(&rows.ts[soon]);
    Prefetch(&rows.rows[soon]);
    entries_of(cpu, row, [&](ThreadId thread, size_t entry) {
      if (!is_indexed(thread)) return;
      const size_t place = next[Index(thread)]++;
      const size_t later = std::min(place + 8, index.rows.size() - 1);
      Prefetch(&index.cpus[later]);
      Prefetch(&index.rows[later]);
      index.cpus[place] = cpu.index;
      index.rows[place] = static_cast<uint32_t>(entry);
    });
  });
  return index;
}

ThreadIndex IndexRuns(const Scheduling& scheduling, size_t thread_count) {
  return BuildIndex(scheduling, thread_count, &Cpu::switches, [](const Cpu& cpu, size_t row, auto add) {
    const Switch& change = cpu.switches.rows[row];
    if (row == 0) add(change.prev, row);
    add(change.next, row + 1);
  });
}

// A thread that moves between CPUs within one tick can be switched in before the index has met its
// switch-out. Then its two runs start together, and the one of no length must come first.
void OrderRunsOfOneTick(Scheduling& scheduling, const Cpu& cpu) {
  ThreadIndex& index = scheduling.runs_by_thread;
  for (size_t row = 1; row < cpu.switches.size(); ++row) {
    const Time ts = cpu.switches.ts[row];
    const ThreadId thread = cpu.switches.rows[row].prev;
    if (ts != cpu.switches.ts[row - 1] || thread == ThreadId::kIdle || thread == kNone<ThreadId>) continue;
    const size_t runs = scheduling.RunsThrough(thread, ts);
    if (runs < 2) continue;
    const TimeRange earlier = scheduling.RunOf(thread, runs - 2).range;
    if (earlier.start != ts || earlier.empty()) continue;
    const size_t last = index.first[Index(thread)] + runs - 1;
    std::swap(index.cpus[last], index.cpus[last - 1]);
    std::swap(index.rows[last], index.rows[last - 1]);
  }
}

}  // namespace

void BuildThreadIndexes(Scheduling& scheduling, size_t thread_count) {
  ParallelFor(2, [&](size_t task) {
    if (task == 0) {
      scheduling.runs_by_thread = IndexRuns(scheduling, thread_count);
      for (const Cpu& cpu : scheduling.cpus) OrderRunsOfOneTick(scheduling, cpu);
    } else {
      scheduling.wakes_by_thread =
          BuildIndex(scheduling, thread_count, &Cpu::wakes,
                     [](const Cpu& cpu, size_t row, auto add) { add(cpu.wakes.rows[row].target, row); });
    }
  });
}

}  // namespace stallscope
