#include "record/etw/notes.h"

#include "formats/etl/record.h"

namespace stallscope::record {
namespace {

using namespace std::string_view_literals;

// By id: no tags, the event's name, then each field's name and type. \202\43 is UTF-8, \14 a double, \7 an
// i32.
constexpr std::string_view kNoteSchemas[] = {
    "\0Reading\0Name\0\202\43Value\0\14"sv,
    "\0Input\0Action\0\202\43Name\0\202\43X\0\7Y\0\7"sv,
    "\0Target\0ProcessId\0\7"sv,
    "\0Missing\0What\0\202\43Why\0\202\43Fix\0\202\43"sv,
    "\0Recorder\0ProcessId\0\7"sv,
};

// An extended item, whose data starts with its own size.
void AppendItem(std::string& record, etl::Record::ItemType type, std::string_view content, bool is_last) {
  const size_t size = content.size() + 2;
  const size_t padded = (size + 7) / 8 * 8;
  for (const size_t number : {8 + padded, size_t{type}, size_t{is_last ? 0U : 1U}, size, size})
    Append(record, static_cast<uint16_t>(number));
  record.append(content).append(padded - size, '\0');
}

}  // namespace

Note Note::Reading(std::string_view name, double value) {
  Note note{etl::kReadingNote};
  AppendText(note.payload, name);
  Append(note.payload, value);
  return note;
}

Note Note::Input(std::string_view action, std::string_view name, int32_t x, int32_t y) {
  Note note{etl::kInputNote};
  for (const std::string_view text : {action, name}) AppendText(note.payload, text);
  for (const int32_t distance : {x, y}) Append(note.payload, distance);
  return note;
}

Note Note::Target(int32_t pid) {
  Note note{etl::kTargetNote};
  Append(note.payload, pid);
  return note;
}

Note Note::Recorder(int32_t pid) {
  Note note{etl::kRecorderNote};
  Append(note.payload, pid);
  return note;
}

Note Note::Missing(std::string_view what, std::string_view why, std::string_view fix) {
  Note note{etl::kMissingNote};
  for (const std::string_view text : {what, why, fix}) AppendText(note.payload, text);
  return note;
}

std::string Note::AsRecord(int64_t at_ticks) const {
  constexpr size_t kHeaderSize = 80;
  std::string items;
  AppendItem(items, etl::Record::kProviderTraits, "Stallscope.Recorder\0"sv, false);
  AppendItem(items, etl::Record::kSchema, kNoteSchemas[event - 1], true);
  std::string record;
  Append(record, static_cast<uint16_t>(kHeaderSize + items.size() + payload.size()));
  record += "\x13\xC0\1\0\0\0"sv;  // A 64-bit event, with extended items.
  Append(record, tid);
  Append(record, pid);
  Append(record, at_ticks);
  Append(record, etl::kRecorderProvider);
  Append(record, event);
  record += "\0\13\4"sv;  // Version 0, TraceLogging's channel, and the level Information.
  record.resize(kHeaderSize);
  return record + items + payload;
}

void Notes::Add(Note note) {
  const std::lock_guard lock(mutex_);
  if (note.is_timeless()) return timeless_.push_back(std::move(note));
  timed_.push_back(std::move(note));
  if (timed_.size() > most_) timed_.pop_front();
}

std::vector<Note> Notes::All() const {
  const std::lock_guard lock(mutex_);
  std::vector<Note> all = timeless_;
  all.insert(all.end(), timed_.begin(), timed_.end());
  return all;
}

}  // namespace stallscope::record
