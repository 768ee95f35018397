#include "import/chrome/event_source.h"

#include "import/common/program_threads.h"

namespace stallscope::chrome {

void JsonSource::AddBlock(const json::Batch& batch, TimeRange times, bool has_untimed) {
  blocks_.push_back({batch.begin, batch.end, batch.is_sound, has_untimed});
  times_.push_back(times);
}

void JsonSource::Finish(Time start) {
  start_ = start;
  for (size_t block = 0; block < blocks_.size(); ++block) {
    if (blocks_[block].has_untimed) times_[block].Include(start);
  }
}

std::vector<Event> JsonSource::ListBlock(uint32_t block) const {
  const Block& place = blocks_[block];
  json::BatchReader reader;
  if (!place.is_sound || !reader.ReadSound(AsText(file_.bytes), place.begin, place.end))
    reader.ReadWithCare(AsText(file_.bytes), place.begin, place.end);
  const json::Batch& batch = reader.batch();
  std::map<std::pair<json::TextId, json::TextId>, const EventType*> types;
  std::vector<Event> events;
  events.reserve(batch.records.size());
  for (const json::Record& record : batch.records) {
    const EventType*& type = types[{record.category, record.name}];
    if (type == nullptr) {
      const EventType made{.provider = batch.texts[record.category], .name = batch.texts[record.name]};
      const std::lock_guard lock(types_mutex_);
      type = &types_.try_emplace({made.provider, made.name}, made).first->second;
    }
    const size_t end = &record == &batch.records.back() ? place.end - place.begin : (&record)[1].offset;
    events.push_back({.ts = IsTimed(record) ? record.ts : start_,
                      .type = type,
                      .pid = SystemIdOf(record.pid.number),
                      .tid = SystemIdOf(record.tid.number),
                      .block = block,
                      .offset = record.offset,
                      .size = static_cast<uint32_t>(std::min(end - record.offset, json::kMaxEventBytes)),
                      .cpu = kNoCpu});
  }
  return events;
}

Fields JsonSource::Decode(const Event& event) const {
  return json::DecodeEvent(AsText(Slice(file_.bytes, blocks_[event.block].begin + event.offset, event.size)));
}

}  // namespace stallscope::chrome
