#include "analysis/listing/event_filter.h"

#include <atomic>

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

}  // namespace

std::string BagNameOf(const EventIndex& index, const EventTag& tag) {
  return tag.function == 0 ? FullNameOf(*tag.type) : index.functions[tag.function];
}

std::optional<std::vector<uint32_t>> FilterEvents(const EventIndex& index, const EventFilter& filter,
                                                  const Progress& progress) {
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
  std::vector<std::vector<uint32_t>> parts((end - 1) / kChunkRows + 1 - first_chunk);
  std::atomic<size_t> done = 0;
  std::atomic<size_t> count = 0;
  std::atomic<bool> cancelled = false;
  ParallelFor(parts.size(), [&](size_t part) {
    if (cancelled) return;
    const uint32_t chunk = first_chunk + static_cast<uint32_t>(part);
    std::vector<uint32_t>& rows = parts[part];
    rows = RowsThatPass(index, passes, std::max(begin, chunk * kChunkRows),
                        std::min(end, (chunk + 1) * kChunkRows));
    for (const auto& [condition, chunks] : named) (*chunks)[chunk].Filter(index, *condition, rows);
    if (!on_any_field.empty())
      std::erase_if(rows, [&](uint32_t row) { return !AllHold(on_any_field, index.Decode(row)); });
    rows.shrink_to_fit();
    count += rows.size();
    if (progress && !progress(static_cast<double>(++done) / static_cast<double>(parts.size())))
      cancelled = true;
  });
  if (cancelled) return std::nullopt;
  std::vector<uint32_t> rows;
  rows.reserve(count);
  for (const std::vector<uint32_t>& part : parts) rows.insert(rows.end(), part.begin(), part.end());
  return rows;
}

}  // namespace stallscope::listing
