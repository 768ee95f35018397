#include "import/common/thread_index.h"

#include <span>

#include "base/bytes.h"
#include "base/parallel.h"
#include "import/common/merge.h"

namespace stallscope {
namespace {

// Where each thread's next entry goes, for one of the parts into which the trace's time is split.
using Places = std::vector<size_t>;

// From how many entries each part has of each thread.
std::vector<size_t> TurnCountsIntoPlaces(std::vector<Places>& parts, size_t thread_count) {
  std::vector<size_t> first(thread_count + 1);
  for (size_t thread = 0; thread < thread_count; ++thread) {
    size_t place = first[thread];
    for (Places& part : parts) place += std::exchange(part[thread], place);
    first[thread + 1] = place;
  }
  return first;
}

// `for_each(from, to, add)` calls `add(ts, thread, entry)` for the entries between two cuts.
template <typename ForEach>
void FillIndex(std::span<const TimeCut> cuts, ForEach for_each, Places& next, ThreadIndex& index) {
  struct Owned {
    ThreadId thread;
    ThreadIndex::Entry entry;
  };
  TimeSorter sorter;
  Column<Time> times;
  Column<Owned> entries;
  for (size_t cut = 1; cut < cuts.size(); ++cut) {
    times.resize(0);
    entries.resize(0);
    for_each(cuts[cut - 1], cuts[cut], [&](Time ts, ThreadId thread, ThreadIndex::Entry entry) {
      times.push_back(ts);
      entries.push_back({thread, entry});
    });
    for (const uint32_t at : sorter.OrderOf(times)) {
      const size_t place = next[Index(entries[at].thread)]++;
      Prefetch(index.AddressOf(std::min(place + 16, index.size() - 1)));
      index.Set(place, entries[at].entry);
    }
  }
}

// `entries_of(cpu, row, add)` calls `add(thread, entry)` for each entry that a row of `table` makes.
// Counting first lets every entry be written once, in its final place, and by any core.
template <typename Row, typename EntriesOf>
ThreadIndex BuildIndex(const Scheduling& scheduling, size_t thread_count, TimedRows<Row> Cpu::* table,
                       EntriesOf entries_of) {
  constexpr size_t kRowsInStretch = 16384;
  TimeLists lists;
  ThreadIndex::Entry highest{};
  for (const Cpu& cpu : scheduling.cpus) {
    lists.emplace_back((cpu.*table).ts);
    highest = {cpu.index, std::max(highest.row, static_cast<uint32_t>(lists.back().size()))};
  }
  const auto for_each = [&](const TimeCut& from, const TimeCut& to, auto add) {
    for (const Cpu& cpu : scheduling.cpus) {
      for (size_t row = from[cpu.index], end = to[cpu.index]; row < end; ++row) {
        entries_of(cpu, row, [&](ThreadId thread, size_t entry) {
          if (thread != ThreadId::kIdle && thread != kNone<ThreadId>)
            add((cpu.*table).ts[row], thread, {cpu.index, static_cast<uint32_t>(entry)});
        });
      }
    }
  };
  const std::vector<TimeCut> cuts = CutByTime(lists, kRowsInStretch);
  const size_t stretches = cuts.size() - 1;
  // So few that their places take less memory than the index.
  const size_t most_parts = std::min(stretches, 1 + stretches * kRowsInStretch / (4 * thread_count + 1));
  std::vector<Places> parts(std::min(4 * WorkerCount(), most_parts));
  const auto cuts_of = [&](size_t part) {
    const size_t first = part * stretches / parts.size();
    return std::span(cuts).subspan(first, (part + 1) * stretches / parts.size() - first + 1);
  };
  ParallelFor(parts.size(), [&](size_t part) {
    Places& counts = parts[part] = Places(thread_count);
    for_each(cuts_of(part).front(), cuts_of(part).back(),
             [&](Time, ThreadId thread, ThreadIndex::Entry) { ++counts[Index(thread)]; });
  });
  ThreadIndex index;
  index.first = TurnCountsIntoPlaces(parts, thread_count);
  index.Allocate(highest);
  ParallelFor(parts.size(), [&](size_t part) { FillIndex(cuts_of(part), for_each, parts[part], index); });
  return index;
}

ThreadIndex IndexRuns(const Scheduling& scheduling, size_t thread_count) {
  return BuildIndex(scheduling, thread_count, &Cpu::switches, [](const Cpu& cpu, size_t row, auto add) {
    const Switch& change = cpu.switches.rows[row];
    if (row == 0) add(change.prev, row);
    add(change.next, row + 1);
  });
}

ThreadIndex IndexWakes(const Scheduling& scheduling, size_t thread_count) {
  return BuildIndex(scheduling, thread_count, &Cpu::wakes,
                    [](const Cpu& cpu, size_t row, auto add) { add(cpu.wakes.rows[row].target, row); });
}

// A thread that moves between CPUs within one tick can be switched in before the index has met its
// switch-out. Then its two runs start together, and the one of no length must come first.
void OrderRunsOfOneTick(Scheduling& scheduling, const Cpu& cpu) {
  ThreadIndex& index = scheduling.runs_by_thread;
  for (size_t row = 1; row < cpu.switches.size(); ++row) {
    const Time ts = cpu.switches.ts[row];
    if (ts != cpu.switches.ts[row - 1]) continue;
    const ThreadId thread = cpu.switches.rows[row].prev;
    if (thread == ThreadId::kIdle || thread == kNone<ThreadId>) continue;
    const size_t runs = scheduling.RunsThrough(thread, ts);
    if (runs < 2) continue;
    const TimeRange earlier = scheduling.RunOf(thread, runs - 2).range;
    if (earlier.start != ts || earlier.empty()) continue;
    const size_t last = index.first[Index(thread)] + runs - 1;
    const ThreadIndex::Entry empty = index[last];
    index.Set(last, index[last - 1]);
    index.Set(last - 1, empty);
  }
}

}  // namespace

void BuildThreadIndexes(Scheduling& scheduling, size_t thread_count) {
  scheduling.runs_by_thread = IndexRuns(scheduling, thread_count);
  for (const Cpu& cpu : scheduling.cpus) OrderRunsOfOneTick(scheduling, cpu);
  scheduling.wakes_by_thread = IndexWakes(scheduling, thread_count);
}

}  // namespace stallscope
