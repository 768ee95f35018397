#include "import/common/thread_index.h"

#include <numeric>
#include <span>

#include "base/bytes.h"
#include "base/parallel.h"

namespace stallscope {
namespace {

// Puts entries into an index, each thread's in time order. Merging all CPUs would order far more than that.
// So they come a short stretch of time at once, CPU after CPU, and only a thread that moved is then sorted.
class IndexFiller {
 public:
  explicit IndexFiller(ThreadIndex& index) : index_(index), threads_(index.first.size() - 1) {
    for (size_t thread = 0; thread < threads_.size(); ++thread) threads_[thread].next = index.first[thread];
  }

  void Add(ThreadId thread, Time ts, CpuIndex cpu, uint32_t row) {
    Filled& filled = threads_[Index(thread)];
    if (ts < filled.last) filled.moved_in = stretch_number_;
    has_moves_ |= ts < filled.last;
    filled.last = ts;
    stretch_.push_back({ts, thread, row, static_cast<uint32_t>(stretch_.size()), cpu});
    Put(filled, stretch_.back());
  }

  void EndStretch() {
    if (std::exchange(has_moves_, false)) {
      const auto stayed = [&](const Entry& entry) {
        return threads_[Index(entry.thread)].moved_in != stretch_number_;
      };
      const auto moved =
          std::span(stretch_.begin(), std::remove_if(stretch_.begin(), stretch_.end(), stayed));
      std::ranges::sort(moved, {}, [](const Entry& entry) { return std::pair(entry.ts, entry.arrival); });
      for (const Entry& entry : moved) --threads_[Index(entry.thread)].next;
      for (const Entry& entry : moved) Put(threads_[Index(entry.thread)], entry);
    }
    stretch_.resize(0);
    ++stretch_number_;
  }

 private:
  struct Filled {
    size_t next = 0;
    Time last = kNoTime;
    size_t moved_in = SIZE_MAX;
  };
  struct Entry {
    Time ts;
    ThreadId thread;
    uint32_t row;
    uint32_t arrival;
    CpuIndex cpu;
  };

  void Put(Filled& filled, const Entry& entry) {
    const size_t soon = std::min(filled.next + 8, index_.rows.size() - 1);
    Prefetch(&index_.cpus[soon]);
    Prefetch(&index_.rows[soon]);
    index_.cpus[filled.next] = entry.cpu;
    index_.rows[filled.next++] = entry.row;
  }

  ThreadIndex& index_;
  std::vector<Filled> threads_;
  Column<Entry> stretch_;
  size_t stretch_number_ = 0;
  bool has_moves_ = false;
};

// `entries_of(cpu, row, add)` calls `add(thread, entry)` for each entry that a row of `table` makes.
// Counting first lets every entry be written in its final place.
template <typename Row, typename EntriesOf>
ThreadIndex BuildIndex(const Scheduling& scheduling, size_t thread_count, TimedRows<Row> Cpu::* table,
                       EntriesOf entries_of) {
  const auto is_indexed = [](ThreadId thread) {
    return thread != ThreadId::kIdle && thread != kNone<ThreadId>;
  };
  ThreadIndex index;
  index.first.assign(thread_count + 1, 0);
  std::vector<std::pair<const Cpu*, size_t>> cursors;
  for (const Cpu& cpu : scheduling.cpus) {
    const size_t rows = (cpu.*table).size();
    if (rows > 0) cursors.emplace_back(&cpu, 0);
    for (size_t row = 0; row < rows; ++row) {
      entries_of(cpu, row, [&](ThreadId thread, size_t) {
        if (is_indexed(thread)) ++index.first[Index(thread) + 1];
      });
    }
  }
  std::partial_sum(index.first.begin(), index.first.end(), index.first.begin());
  index.cpus.resize(index.first.back());
  index.rows.resize(index.first.back());
  IndexFiller filler(index);
  const size_t most_rows = std::max<size_t>(12, cursors.size() / 8);  // Of one CPU in one stretch.
  while (!cursors.empty()) {
    Time through = kMaxTime;
    for (const auto& [cpu, row] : cursors) {
      const TimedRows<Row>& rows = cpu->*table;
      if (row + most_rows < rows.size()) through = std::min(through, rows.ts[row + most_rows]);
    }
    for (auto& [cpu, next] : cursors) {
      const TimedRows<Row>& rows = cpu->*table;
      size_t row = next;
      for (; row < rows.size() && rows.ts[row] <= through; ++row) {
        const size_t soon = std::min(row + 3 * most_rows, rows.size() - 1);
        Prefetch(&rows.ts[soon]);
        Prefetch(&rows.rows[soon]);
        entries_of(*cpu, row, [&, number = cpu->index](ThreadId thread, size_t entry) {
          if (is_indexed(thread)) filler.Add(thread, rows.ts[row], number, static_cast<uint32_t>(entry));
        });
      }
      next = row;
    }
    filler.EndStretch();
    std::erase_if(cursors,
                  [&](const auto& cursor) { return cursor.second == (cursor.first->*table).size(); });
  }
  return index;
}

ThreadIndex IndexRuns(const Scheduling& scheduling, size_t thread_count) {
  return BuildIndex(scheduling, thread_count, &Cpu::switches, [](const Cpu& cpu, size_t row, auto add) {
    const Switch& change = cpu.switches.rows[row];
    if (row == 0 || cpu.switches.rows[row - 1].next != change.prev) add(change.prev, row);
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
