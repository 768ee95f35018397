#include "import/linux/event_source.h"

#include <fmt/core.h>

#include "base/text.h"
#include "formats/tracedat/pages.h"

namespace stallscope::linux_import {

TraceDatSource::TraceDatSource(InputFile opened, tracedat::File parsed)
    : input(std::move(opened)),
      file(std::move(parsed)),
      tid_field{.offset = 4, .size = 4, .is_signed = true} {
  if (!file.formats.empty() && file.formats.front().Find("common_pid").exists()) {
    tid_field = file.formats.front().Find("common_pid");
  }
  for (const tracedat::Stream& stream : file.streams) {
    first_block.push_back(times.size());
    times.resize(times.size() + stream.blocks.size(), kNoRange);
  }
}

const tracedat::Stream& TraceDatSource::StreamOf(uint32_t block) const {
  return file.streams[std::ranges::upper_bound(first_block, block) - first_block.begin() - 1];
}

std::shared_ptr<const BlockCache::Block> TraceDatSource::Load(uint32_t block) const {
  return cache_.Get(block, [&](std::vector<uint8_t>& storage) {
    const tracedat::Stream& stream = StreamOf(block);
    return tracedat::Expand(stream.blocks[block - first_block[&stream - file.streams.data()]], storage);
  });
}

const EventType& TraceDatSource::TypeOf(uint16_t id) const {
  const std::lock_guard lock(types_mutex_);
  const auto [entry, is_new] = types_.try_emplace(id);
  if (is_new) {
    const tracedat::EventFormat* format = decoder.FormatOf(id);
    entry->second =
        format == nullptr
            ? EventType{.provider = "unknown", .name = fmt::format("Event {}", id), .id = id}
            : EventType{.provider = ValidUtf8(format->system), .name = ValidUtf8(format->name), .id = id};
  }
  return entry->second;
}

std::vector<Event> TraceDatSource::ListBlock(uint32_t block) const {
  struct Lister {
    const TraceDatSource& source;
    const uint8_t* start;
    Event next;
    std::vector<Event> events;

    void OnRecord(Time ts, tracedat::Payload payload) {
      if (next.type == nullptr || next.type->id != payload.type()) next.type = &source.TypeOf(payload.type());
      next.ts = ts;
      next.tid = static_cast<int32_t>(payload.Int(source.tid_field));
      next.offset = payload.bytes.data() - start;
      next.size = payload.bytes.size();
      events.push_back(next);
    }
    void OnLoss(uint64_t /*count*/) {}
    void OnDamage() {}
  };
  const tracedat::Stream& stream = StreamOf(block);
  const auto loaded = Load(block);
  Lister lister{*this, loaded->bytes.data(), {.block = block, .cpu = static_cast<CpuIndex>(stream.cpu)}};
  tracedat::WalkPages(file, stream.page_size, loaded->bytes, lister);
  return std::move(lister.events);
}

Fields TraceDatSource::Decode(const Event& event) const {
  return decoder.Decode({Slice(Load(event.block)->bytes, event.offset, event.size), file.big_endian});
}

}  // namespace stallscope::linux_import
