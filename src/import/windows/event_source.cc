#include "import/windows/event_source.h"

namespace stallscope::windows_import {

EtlSource::EtlSource(InputFile opened, etl::File parsed, etl::Clock capture_clock,
                     std::shared_ptr<const etl::Catalog> schemas)
    : input(std::move(opened)),
      file(std::move(parsed)),
      clock(capture_clock),
      catalog(std::move(schemas)),
      times(file.buffers.size(), kNoRange) {}

std::shared_ptr<const BlockCache::Block> EtlSource::Load(uint32_t block) const {
  return cache_.Get(
      block, [&](std::vector<uint8_t>& storage) { return file.Content(file.buffers[block], storage); });
}

const EventType& EtlSource::TypeOf(const etl::Record& record) const {
  TypeKey key{record.provider, record.id, record.version, record.kind,
              AsText(record.Item(etl::Record::kSchema))};
  const std::lock_guard lock(types_mutex_);
  const auto [entry, is_new] = types_.try_emplace(std::move(key));
  if (is_new) {
    etl::Catalog::Names names = catalog->NamesOf(record);
    entry->second = {std::move(names.provider), std::move(names.event), record.provider.Text(), record.id};
  }
  return entry->second;
}

std::vector<Event> EtlSource::ListBlock(uint32_t block) const {
  const auto loaded = Load(block);
  std::vector<Event> events;
  events.reserve(loaded->bytes.size() / 48);
  // Spares the lock and the search.
  std::array<std::pair<etl::Record, const EventType*>, 61> recent{};
  const auto type_of = [&](const etl::Record& record) {
    if (!record.Item(etl::Record::kSchema).empty()) return &TypeOf(record);
    auto& [like, type] = recent[(record.provider.low + record.id) % recent.size()];
    if (type == nullptr || like.provider != record.provider || like.id != record.id ||
        like.version != record.version || like.kind != record.kind) {
      like = record;
      type = &TypeOf(record);
    }
    return type;
  };
  etl::WalkRecords(loaded->bytes, [&](const etl::Record& record) {
    const Time ts = TimeOf(record, events.empty() ? start() : events.back().ts);
    if (ts == kNoTime) return false;
    events.push_back({.ts = ts,
                      .type = type_of(record),
                      .pid = std::max(record.pid, kUnknownId),
                      .tid = std::max(record.tid, kUnknownId),
                      .block = block,
                      .offset = static_cast<uint32_t>(record.bytes.data() - loaded->bytes.data()),
                      .size = static_cast<uint32_t>(record.bytes.size()),
                      .cpu = file.buffers[block].cpu});
    return true;
  });
  return events;
}

Fields EtlSource::Decode(const Event& event) const {
  const auto loaded = Load(event.block);
  etl::Record record;
  return etl::ParseRecord(Slice(loaded->bytes, event.offset), record) ? catalog->DecodeAll(record) : Fields{};
}

}  // namespace stallscope::windows_import
