// Decoding a payload costs a hundred times more than looking a row up. So what a condition finds in a field
// is kept, as two bytes a row, and the next condition on that field judges each distinct value only once.
#pragma once

#include <deque>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

#include "analysis/listing/condition.h"
#include "analysis/listing/event_index.h"

namespace stallscope::listing {

// Rows are filtered, and their values kept, in chunks of this many.
inline constexpr uint32_t kChunkRows = 1 << 15;

// One field's values in one chunk.
class FieldChunk {
 public:
  // Drops those of `rows`, which all lie in this chunk, where the condition does not hold.
  void Filter(const EventIndex& index, const Condition& condition, std::vector<uint32_t>& rows);

 private:
  static constexpr uint16_t kNotKept = 0;

  uint16_t Keep(const FieldValues& values);

  std::mutex mutex_;             // A filter that was cancelled may still be at work.
  std::vector<uint16_t> codes_;  // By row: one more than its place in `distinct_`.
  std::vector<Fields> distinct_;
  std::unordered_map<std::string, uint16_t> codes_by_text_;
};

class FieldCache {
 public:
  using Chunks = std::vector<FieldChunk>;

  explicit FieldCache(uint32_t rows) : chunks_(rows / kChunkRows + 1) {}

  // Only the fields last asked for are kept.
  std::shared_ptr<Chunks> ChunksOf(const std::string& field);

 private:
  size_t chunks_;
  std::mutex mutex_;
  std::deque<std::pair<std::string, std::shared_ptr<Chunks>>> newest_first_;
};

}  // namespace stallscope::listing
