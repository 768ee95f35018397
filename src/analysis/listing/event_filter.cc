#include "analysis/listing/event_filter.h"

#include <atomic>
#include <chrono>
#include <mutex>

#include "analysis/listing/event_text.h"
#include "analysis/listing/field_cache.h"
#include "base/parallel.h"

namespace stallscope::listing {
namespace {

// 1 or 0 for each tag.
std::vector<uint8_t> JudgeTags(const EventIndex& index, const EventFilter& filter) {
  std::vector<bool> kinds(index.kinds.size(), !filter.kinds);
  for (const uint32_t kind : filter.kinds.value_or(std::vector<uint32_t>())) kinds.at(kind) = true;
  for (size_t kind = 0; kind < kinds.size(); ++kind)
    kinds[kind] = kinds[kind] && !filter.hidden.contains(FullNameOf(*index.kinds[kind].type));
  std::vector<bool> functions(index.functions.size(), true);
  for (size_t function = 1; function < functions.size(); ++function)
    functions[function] = !filter.hidden.contains(index.functions[function]);
  std::vector<uint8_t> passes;
  passes.reserve(index.tags.size());
  for (const EventTag& tag : index.tags) {
    const bool is_theirs = tag.pid == filter.pid.value_or(tag.pid) && tag.tid == filter.tid.value_or(tag.tid);
    passes.push_back(is_theirs && kinds[tag.kind] && functions[tag.function] ? 1 : 0);
  }
  return passes;
}

std::vector<uint32_t> RowsThatPass(const EventIndex& index, const std::vector<uint8_t>& passes,
                                   uint32_t begin, uint32_t end) {
  std::vector<uint32_t> rows(end - begin);
  size_t kept = 0;
  for (uint32_t row = begin; row < end; ++row) {  // With no branch to mispredict.
    rows[kept] = row;
    kept += passes[index.row_tags[row]];
  }
  rows.resize(kept);
  return rows;
}

// Puts together the chunks' rows, which are found in nearly their order.
class Gatherer {
 public:
  Gatherer(size_t chunks, RowsSoFar on_rows_so_far)
      : parts_(chunks), on_rows_so_far_(std::move(on_rows_so_far)) {}

  // Gives the share that is done.
  double Add(size_t chunk, const std::vector<uint32_t>& rows) {
    std::vector<uint32_t> part = rows;  // Of just their size.
    const std::lock_guard lock(mutex_);
    parts_[chunk] = std::move(part);
    for (; joined_ < parts_.size() && parts_[joined_]; ++joined_) count_ += parts_[joined_]->size();
    if (on_rows_so_far_ && count_ > told_ && joined_ < parts_.size() && Clock::now() >= due_) {
      told_ = count_;
      on_rows_so_far_(Join());
      due_ = Clock::now() + std::chrono::seconds(1);
    }
    return static_cast<double>(joined_) / static_cast<double>(parts_.size());
  }

  std::vector<uint32_t> Join() const {
    std::vector<uint32_t> rows;
    rows.reserve(count_);
    for (size_t chunk = 0; chunk < joined_; ++chunk)
      rows.insert(rows.end(), parts_[chunk]->begin(), parts_[chunk]->end());
    return rows;
  }

 private:
  using Clock = std::chrono::steady_clock;

  std::mutex mutex_;
  std::vector<std::optional<std::vector<uint32_t>>> parts_;
  RowsSoFar on_rows_so_far_;
  size_t joined_ = 0;  // Chunks, with none missing before them.
  size_t count_ = 0;   // Their rows.
  size_t told_ = 0;
  Clock::time_point due_ = Clock::now();
};

}  // namespace

std::string BagNameOf(const EventIndex& index, const EventTag& tag) {
  return tag.function == 0 ? FullNameOf(*tag.type) : index.functions[tag.function];
}

std::optional<std::vector<uint32_t>> FilterEvents(const EventIndex& index, const EventFilter& filter,
                                                  const Progress& progress, const RowsSoFar& on_rows_so_far) {
  const uint32_t begin = index.CountBefore(filter.range.start);
  const uint32_t end = index.CountBefore(filter.range.end);
  if (end <= begin) return std::vector<uint32_t>();
  const std::vector<uint8_t> passes = JudgeTags(index, filter);
  std::vector<std::pair<const Condition*, std::shared_ptr<FieldCache::Chunks>>> named;
  std::vector<Condition> on_any_field;
  for (const Condition& condition : filter.conditions) {
    if (condition.field == kAnyField) {
      on_any_field.push_back(condition);
    } else {
      named.emplace_back(&condition, index.field_cache->ChunksOf(condition.field));
    }
  }
  const uint32_t first_chunk = begin / kChunkRows;
  const size_t parts = (end - 1) / kChunkRows + 1 - first_chunk;
  Gatherer gatherer(parts, filter.conditions.empty() ? RowsSoFar() : on_rows_so_far);
  std::atomic<bool> cancelled = false;
  ParallelFor(parts, [&](size_t part) {
    if (cancelled) return;
    const uint32_t chunk = first_chunk + static_cast<uint32_t>(part);
    std::vector<uint32_t> rows = RowsThatPass(index, passes, std::max(begin, chunk * kChunkRows),
                                              std::min(end, (chunk + 1) * kChunkRows));
    for (const auto& [condition, chunks] : named) (*chunks)[chunk].Filter(index, *condition, rows);
    if (!on_any_field.empty())
      std::erase_if(rows, [&](uint32_t row) { return !AllHold(on_any_field, index.Decode(row)); });
    const double share = gatherer.Add(part, rows);
    if (progress && !progress(share)) cancelled = true;
  });
  if (cancelled) return std::nullopt;
  return gatherer.Join();
}

}  // namespace stallscope::listing
