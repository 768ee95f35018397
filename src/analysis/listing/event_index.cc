#include "analysis/listing/event_index.h"

#include <atomic>
#include <map>
#include <new>
#include <tuple>
#include <unordered_map>

#include "analysis/basics/event_cursor.h"
#include "analysis/listing/event_text.h"
#include "analysis/listing/field_cache.h"
#include "base/key_map.h"
#include "base/parallel.h"

namespace stallscope::listing {
namespace {

// Numbers functions and tags in the order that they are first met.
class Vocabulary {
 public:
  Vocabulary() { NumberOf(std::string()); }

  uint32_t NumberOf(const std::string& function) {
    const auto [entry, is_new] =
        function_numbers_.try_emplace(function, static_cast<uint32_t>(functions.size()));
    if (is_new) functions.push_back(function);
    return entry->second;
  }
  uint32_t NumberOf(const EventTag& tag) {
    const auto join = [](uint32_t high, uint32_t low) {
      return static_cast<int64_t>(uint64_t{high} << 32 | low);
    };
    const uint32_t what = whats_.Intern(tag.function, reinterpret_cast<intptr_t>(tag.type));
    const uint32_t where = wheres_.Intern(what, join(tag.source, tag.cpu));
    const uint32_t number = tag_numbers_.Intern(where, join(tag.pid, tag.tid));
    if (number == tags.size()) tags.push_back(tag);
    return number;
  }

  std::vector<std::string> functions;
  std::vector<EventTag> tags;

 private:
  std::unordered_map<std::string, uint32_t> function_numbers_;
  KeyMap whats_;
  KeyMap wheres_;
  KeyMap tag_numbers_;
};

// One stretch of time, indexed by itself.
struct Slice {
  std::vector<std::string> functions;
  std::vector<EventTag> tags;
  Column<Time> times;
  Column<uint32_t> row_tags;
  Column<EventIndex::Place> places;
};

// A block that spans a cut is read on both sides of it, so a slice has several blocks for each CPU.
std::vector<TimeRange> CutIntoSlices(const Trace& trace) {
  constexpr size_t kMostSlices = 64;
  std::vector<Time> starts;
  for (const auto& source : trace.event_sources) {
    for (const TimeRange block : source->block_times()) {
      if (!block.empty()) starts.push_back(block.start);
    }
  }
  std::ranges::sort(starts);
  const size_t step = std::max(starts.size() / kMostSlices, 8 * (trace.scheduling.cpus.size() + 1));
  std::vector<TimeRange> slices{kAllTime};
  for (size_t block = step; block < starts.size(); block += step) {
    if (starts[block] == slices.back().start) continue;
    slices.back().end = starts[block];
    slices.push_back({starts[block], kAllTime.end});
  }
  return slices;
}

// `goes_on` is asked after each so many events.
constexpr uint32_t kEventsPerReport = 1 << 13;

void ReadSlice(const Trace& trace, TimeRange range, const std::function<bool()>& goes_on, Slice& slice) {
  EventCursor cursor(trace, range);
  Vocabulary vocabulary;
  for (const Event* event = cursor.Next(); event != nullptr; event = cursor.Next()) {
    EventTag tag{.type = event->type,
                 .pid = event->pid,
                 .tid = event->tid,
                 .cpu = event->cpu,
                 .source = event->source};
    if (IsProfileEvent(*event->type))
      tag.function = vocabulary.NumberOf(FunctionOf(*event->type, DecodeEvent(trace, *event)));
    slice.times.push_back(event->ts);
    slice.row_tags.push_back(vocabulary.NumberOf(tag));
    slice.places.push_back({event->block, event->offset, event->size});
    if (slice.times.size() % kEventsPerReport == 0 && !goes_on()) break;
  }
  slice.functions = std::move(vocabulary.functions);
  slice.tags = std::move(vocabulary.tags);
}

void Join(std::vector<Slice>& slices, EventIndex& index) {
  size_t count = 0;
  for (const Slice& slice : slices) count += slice.times.size();
  if (count > INT32_MAX) throw std::bad_alloc();  // That would be 48 GiB.
  index.times.reserve(count);
  index.row_tags.reserve(count);
  index.places.reserve(count);
  Vocabulary whole;
  for (Slice& held : slices) {
    const Slice slice = std::move(held);  // Freed as the index grows.
    std::vector<uint32_t> numbers;
    for (EventTag tag : slice.tags) {
      tag.function = whole.NumberOf(slice.functions[tag.function]);
      numbers.push_back(whole.NumberOf(tag));
    }
    for (size_t row = 0; row < slice.times.size(); ++row) {
      index.times.push_back(slice.times[row]);
      index.row_tags.push_back(numbers[slice.row_tags[row]]);
      index.places.push_back(slice.places[row]);
    }
  }
  index.functions = std::move(whole.functions);
  index.tags = std::move(whole.tags);
}

void CountKinds(EventIndex& index) {
  using Name = std::tuple<std::string_view, uint64_t, std::string_view, std::string_view, uint32_t>;
  std::map<Name, std::vector<EventTag*>> by_name;
  for (EventTag& tag : index.tags) {
    const EventType& type = *tag.type;
    const bool is_numbered = type.name.ends_with(" " + std::to_string(type.id));
    by_name[{type.provider, is_numbered ? uint64_t{type.id} + 1 : 0, type.name, type.guid, type.id}]
        .push_back(&tag);
  }
  for (const auto& [name, tags] : by_name) {
    for (EventTag* tag : tags) tag->kind = static_cast<uint32_t>(index.kinds.size());
    index.kinds.push_back({tags.front()->type});
  }
  for (uint32_t row = 0; row < index.size(); ++row) {
    EventKind& kind = index.kinds[index.TagOf(row).kind];
    if (kind.count++ == 0) kind.first_row = row;
    kind.last_row = row;
    kind.bytes += index.places[row].size;
  }
}

std::shared_ptr<EventIndex> MakeIndex(std::shared_ptr<const Trace> trace, std::vector<Slice>& slices) {
  auto index = std::make_shared<EventIndex>();
  index->trace = std::move(trace);
  Join(slices, *index);
  CountKinds(*index);
  index->field_cache = std::make_shared<FieldCache>(index->size());
  return index;
}

bool AgreesWith(const EventTag& tag, const EventKey& key) {
  return tag.cpu == key.cpu && tag.tid == key.tid && tag.type->id == key.event_id;
}

}  // namespace

uint32_t EventIndex::CountBefore(Time ts) const {
  return static_cast<uint32_t>(std::lower_bound(times.begin(), times.end(), ts) - times.begin());
}

Event EventIndex::EventAt(uint32_t row) const {
  const EventTag& tag = TagOf(row);
  const Place& place = places[row];
  return {times[row], tag.type, tag.pid, tag.tid, place.block, place.offset, place.size, tag.cpu, tag.source};
}

Fields EventIndex::Decode(uint32_t row) const { return DecodeEvent(*trace, EventAt(row)); }

EventKey EventIndex::KeyOf(uint32_t row) const {
  const EventTag& tag = TagOf(row);
  EventKey key{times[row], tag.cpu, tag.tid, tag.type->id};
  for (uint32_t earlier = CountBefore(key.ts); earlier < row; ++earlier)
    key.nth += AgreesWith(TagOf(earlier), key) ? 1 : 0;
  return key;
}

std::optional<uint32_t> EventIndex::Find(const EventKey& key) const {
  uint32_t nth = 0;
  for (uint32_t row = CountBefore(key.ts); row < size() && times[row] == key.ts; ++row) {
    if (AgreesWith(TagOf(row), key) && nth++ == key.nth) return row;
  }
  return std::nullopt;
}

std::optional<uint32_t> EventIndex::Find(const Event& event) const {
  for (uint32_t row = CountBefore(event.ts); row < size() && times[row] == event.ts; ++row) {
    const Place& place = places[row];
    if (TagOf(row).source == event.source && place.block == event.block && place.offset == event.offset)
      return row;
  }
  return std::nullopt;
}

std::shared_ptr<const EventIndex> BuildEventIndex(std::shared_ptr<const Trace> trace,
                                                  const Progress& progress) {
  const std::vector<TimeRange> ranges = CutIntoSlices(*trace);
  std::vector<Slice> slices(ranges.size());
  std::atomic<uint64_t> read = 0;
  std::atomic<bool> cancelled = false;
  const auto report = [&](uint64_t more) {
    const double share = static_cast<double>(read += more) / static_cast<double>(trace->info.events + 1);
    if (progress && !progress(std::min(share, 1.0))) cancelled = true;
    return !cancelled;
  };
  ParallelFor(slices.size(), [&](size_t number) {
    if (cancelled) return;
    ReadSlice(*trace, ranges[number], [&] { return report(kEventsPerReport); }, slices[number]);
    report(slices[number].times.size() % kEventsPerReport);
  });
  return cancelled ? nullptr : MakeIndex(std::move(trace), slices);
}

std::shared_ptr<const EventIndex> IndexFirstEvents(std::shared_ptr<const Trace> trace, TimeRange range) {
  std::vector<Slice> slices(1);
  ReadSlice(*trace, range, [] { return false; }, slices.front());
  const std::shared_ptr<EventIndex> index = MakeIndex(std::move(trace), slices);
  index->is_whole = false;
  return index;
}

}  // namespace stallscope::listing
