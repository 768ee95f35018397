#include "tables/scan.h"

#include <atomic>
#include <numeric>

#include "base/key_map.h"
#include "base/parallel.h"

namespace stallscope::tables {
namespace {

constexpr size_t kChunkRows = 32 * kBatchRows;

struct Chunk {
  uint32_t part;
  size_t first;
  size_t end;
};

bool Prepare(const TableQuery& query, const Watcher& watcher) {
  std::vector<const TableColumn*> columns = query.groups;
  for (const Measure& measure : query.measures) columns.push_back(measure.column);
  for (const Condition& condition : query.conditions)
    columns.insert(columns.end(), condition.columns.begin(), condition.columns.end());
  const auto finish = [&](const std::shared_ptr<Preparation>& work) {
    return !work || work->Finish(watcher);
  };
  return finish(query.table->preparation) && std::ranges::all_of(columns, finish, &TableColumn::preparation);
}

// One worker's batch, narrowed step by step.
class Sieve {
 public:
  explicit Sieve(const TableQuery& query) : query_(query) {}

  Batch Take(uint32_t part, size_t first, size_t count) {
    part_ = part;
    count_ = count;
    std::iota(rows_.begin(), rows_.begin() + count, static_cast<uint32_t>(first));
    query_.table->read_spans(part, {rows_.data(), count}, spans_.data());
    const TimeRange range = query_.range;
    // The trace's last event lies on the end of its range.
    Keep([&](size_t i) {
      return spans_[i].Overlaps(range) ||
             (spans_[i].empty() && range.start <= spans_[i].start && spans_[i].start <= range.end);
    });
    uint32_t test = 0;
    for (const Condition& condition : query_.conditions) {
      std::fill_n(passed_.begin(), count_, false);
      for (const TableColumn* column : condition.columns) Try(condition, *column, test++);
      Keep([&](size_t i) { return passed_[i] != condition.negated; });
    }
    return batch();
  }

 private:
  Batch batch() const { return {part_, {rows_.data(), count_}, spans_.data(), query_.range}; }

  template <typename Passes>
  void Keep(Passes passes) {
    const size_t count = count_;
    size_t kept = 0;
    while (kept < count && passes(kept)) ++kept;
    for (size_t i = kept; i < count; ++i) {
      const bool keep = passes(i);
      rows_[kept] = rows_[i];
      spans_[kept] = spans_[i];
      kept += keep ? 1 : 0;
    }
    count_ = kept;
  }

  void Try(const Condition& condition, const TableColumn& column, uint32_t test) {
    column.read(batch(), codes_.data());
    const size_t count = count_;
    const Code number = condition.number;
    if (column.unit == Unit::kDetail) {
      for (size_t i = 0; i < count; ++i) passed_[i] = passed_[i] || condition.Accepts(column, codes_[i]);
    } else if (column.is_text()) {
      for (size_t i = 0; i < count; ++i) {
        const uint32_t known = known_.Intern(test, codes_[i]);
        if (known == verdicts_.size()) verdicts_.push_back(condition.Accepts(column, codes_[i]) ? 1 : 0);
        passed_[i] |= verdicts_[known] != 0;
      }
    } else if (condition.test == Condition::Test::kEqual) {
      for (size_t i = 0; i < count; ++i) passed_[i] = codes_[i] == number;
    } else {
      // A value that is not known is neither smaller nor larger, so it fails the negation too.
      const bool less = condition.test == Condition::Test::kLess;
      for (size_t i = 0; i < count; ++i)
        passed_[i] =
            codes_[i] == kNull ? condition.negated : (less ? codes_[i] < number : codes_[i] > number);
    }
  }

  const TableQuery& query_;
  uint32_t part_ = 0;
  size_t count_ = 0;
  std::array<uint32_t, kBatchRows> rows_{};
  std::array<TimeRange, kBatchRows> spans_;
  std::array<bool, kBatchRows> passed_{};
  Codes codes_{};
  KeyMap known_;  // Each text is tested once.
  std::vector<uint8_t> verdicts_;
};

}  // namespace

size_t ScannerCount() { return std::min<size_t>(WorkerCount(), 8); }

bool Scan(const TableQuery& query, const Watcher& watcher,
          const std::function<void(size_t worker, const Batch&)>& visit) {
  if (!Prepare(query, watcher)) return false;
  std::vector<Chunk> chunks;
  size_t rows = 0;
  for (uint32_t part = 0; part < query.table->parts; ++part) {
    for (auto [first, end] = query.table->candidates(part, query.range); first < end; first += kChunkRows) {
      chunks.push_back({part, first, std::min(end, first + kChunkRows)});
      rows += chunks.back().end - first;
    }
  }
  std::atomic<size_t> next = 0;
  std::atomic<bool> stopped = false;
  ParallelFor(std::min(ScannerCount(), rows / kChunkRows + 1), [&](size_t worker) {
    Sieve sieve(query);
    for (size_t index = next++; index < chunks.size() && !stopped; index = next++) {
      const Chunk& chunk = chunks[index];
      if (!watcher(static_cast<double>(index) / static_cast<double>(chunks.size()))) stopped = true;
      for (size_t first = chunk.first; first < chunk.end && !stopped; first += kBatchRows) {
        const Batch batch = sieve.Take(chunk.part, first, std::min(kBatchRows, chunk.end - first));
        if (!batch.rows.empty()) visit(worker, batch);
      }
    }
  });
  return !stopped;
}

}  // namespace stallscope::tables
