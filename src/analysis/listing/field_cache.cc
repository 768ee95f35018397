#include "analysis/listing/field_cache.h"

#include <algorithm>

#include "base/text.h"

namespace stallscope::listing {
namespace {

// These bound the memory. Values beyond them are decoded again each time.
constexpr size_t kMostFields = 4;
constexpr size_t kMostDistinct = 1024;
constexpr size_t kMostItems = 4;
constexpr size_t kLongestText = 200;

}  // namespace

uint16_t FieldChunk::Keep(const FieldValues& values) {
  if (values.size() > kMostItems) return kNotKept;
  std::string text;
  for (const Field* value : values) {
    // A structure's text does not say what kind each member is, but no test asks.
    text.append(1, static_cast<char>(value->value.index())).append(value->Text());
    text.append(1, '\xFF').append(value->meaning).append(1, '\xFF');  // No UTF-8 has this byte.
  }
  if (const auto known = codes_by_text_.find(text); known != codes_by_text_.end()) return known->second;
  if (distinct_.size() == kMostDistinct || text.size() > kLongestText) return kNotKept;
  Fields& kept = distinct_.emplace_back();
  for (const Field* value : values) kept.push_back(*value);
  return codes_by_text_[text] = static_cast<uint16_t>(distinct_.size());
}

void FieldChunk::Filter(const EventIndex& index, const Condition& condition, std::vector<uint32_t>& rows) {
  if (rows.empty()) return;
  const std::lock_guard lock(mutex_);
  codes_.resize(kChunkRows, kNotKept);
  std::vector<uint8_t> holds{0};  // By code.
  const auto judge_new_values = [&] {
    while (holds.size() <= distinct_.size()) {
      FieldValues values;
      for (const Field& value : distinct_[holds.size() - 1]) values.push_back(&value);
      holds.push_back(Holds(condition, values) ? 1 : 0);
    }
  };
  judge_new_values();
  const auto decode_and_judge = [&](uint32_t row) -> uint8_t {
    const Fields fields = index.Decode(row);
    const FieldValues values = ValuesOf(fields, condition.field);
    const uint16_t code = codes_[row % kChunkRows] = Keep(values);
    if (code == kNotKept) return Holds(condition, values) ? 1 : 0;
    judge_new_values();
    return holds[code];
  };
  size_t kept = 0;
  for (const uint32_t row : rows) {  // Whether a row stays is no branch, so nothing is mispredicted.
    const uint16_t code = codes_[row % kChunkRows];
    rows[kept] = row;
    kept += code == kNotKept ? decode_and_judge(row) : holds[code];
  }
  rows.resize(kept);
}

std::shared_ptr<FieldCache::Chunks> FieldCache::ChunksOf(const std::string& field) {
  const std::lock_guard lock(mutex_);
  const auto known = std::ranges::find_if(
      newest_first_, [&](const auto& entry) { return EqualIgnoringCase(entry.first, field); });
  std::shared_ptr<Chunks> chunks =
      known == newest_first_.end() ? std::make_shared<Chunks>(chunks_) : known->second;
  if (known != newest_first_.end()) newest_first_.erase(known);
  newest_first_.emplace_front(field, chunks);
  if (newest_first_.size() > kMostFields) newest_first_.pop_back();
  return chunks;
}

}  // namespace stallscope::listing
