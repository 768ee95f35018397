#pragma once

#include <map>
#include <mutex>

#include "base/mapped_file.h"
#include "formats/json/events.h"
#include "model/events.h"

namespace stallscope::chrome {

// A block is a batch, which is parsed again when it is listed.
class JsonSource : public EventSource {
 public:
  explicit JsonSource(InputFile file) : file_(std::move(file)) {}

  // `times` holds its timed events.
  void AddBlock(const json::Batch& batch, TimeRange times, bool has_untimed);
  // Metadata, and events that have no time, are listed at `start`.
  void Finish(Time start);

  const std::vector<TimeRange>& block_times() const override { return times_; }
  std::vector<Event> ListBlock(uint32_t block) const override;
  Fields Decode(const Event& event) const override;

 private:
  struct Block {
    size_t begin;
    size_t end;
    bool is_sound;
    bool has_untimed;
  };

  InputFile file_;
  Time start_ = 0;
  std::vector<Block> blocks_;
  std::vector<TimeRange> times_;
  mutable std::mutex types_mutex_;
  mutable std::map<std::pair<std::string, std::string>, EventType> types_;
};

// The time of metadata is often zero, and means nothing.
inline bool IsTimed(const json::Record& record) { return record.ts != kNoTime && record.phase != 'M'; }

}  // namespace stallscope::chrome
