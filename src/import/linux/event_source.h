// One open trace.dat, for the import and afterwards for listing its events.
#pragma once

#include "base/mapped_file.h"
#include "formats/tracedat/decode.h"
#include "import/common/block_cache.h"
#include "model/events.h"

namespace stallscope::linux_import {

class TraceDatSource : public EventSource {
 public:
  TraceDatSource(InputFile opened, tracedat::File parsed);

  const std::vector<TimeRange>& block_times() const override { return times; }
  std::vector<Event> ListBlock(uint32_t block) const override;
  Fields Decode(const Event& event) const override;

  const InputFile input;
  const tracedat::File file;
  const tracedat::Decoder decoder{file};
  tracedat::FieldFormat tid_field;
  std::vector<uint32_t> first_block;  // By stream; blocks are numbered through all streams.
  std::vector<TimeRange> times;       // The scans fill these in.

 private:
  const tracedat::Stream& StreamOf(uint32_t block) const;
  std::shared_ptr<const BlockCache::Block> Load(uint32_t block) const;
  const EventType& TypeOf(uint16_t id) const;

  mutable BlockCache cache_;
  mutable std::mutex types_mutex_;
  mutable std::unordered_map<uint16_t, EventType> types_;
};

}  // namespace stallscope::linux_import
