// One open ETL file, for the import and afterwards for listing its events. A block is a buffer.
#pragma once

#include <map>
#include <tuple>

#include "base/mapped_file.h"
#include "formats/etl/catalog.h"
#include "formats/etl/file.h"
#include "import/common/block_cache.h"
#include "model/events.h"

namespace stallscope::windows_import {

class EtlSource : public EventSource {
 public:
  EtlSource(InputFile opened, etl::File parsed, etl::Clock capture_clock,
            std::shared_ptr<const etl::Catalog> schemas);

  const std::vector<TimeRange>& block_times() const override { return times; }
  std::vector<Event> ListBlock(uint32_t block) const override;
  Fields Decode(const Event& event) const override;

  // A record without a time takes `previous`, that of the record before it. kNoTime means damage.
  Time TimeOf(const etl::Record& record, Time previous) const {
    return record.ticks == 0 && file.header.ticks != 0 ? previous : clock.ToTime(record.ticks);
  }
  Time start() const { return clock.ToTime(file.header.ticks); }

  const InputFile input;
  const etl::File file;
  const etl::Clock clock;
  const std::shared_ptr<const etl::Catalog> catalog;
  std::vector<TimeRange> times;  // The scans fill these in.

 private:
  // Provider, id, version, kind, and a self-describing event's schema.
  using TypeKey = std::tuple<etl::Guid, uint16_t, uint16_t, etl::Record::Kind, std::string>;

  std::shared_ptr<const BlockCache::Block> Load(uint32_t block) const;
  const EventType& TypeOf(const etl::Record& record) const;

  mutable BlockCache cache_;
  mutable std::mutex types_mutex_;
  mutable std::map<TypeKey, EventType> types_;
};

}  // namespace stallscope::windows_import
