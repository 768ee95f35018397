// A trace.dat as a source of kernel events.
#include <fmt/core.h>

#include <set>

#include "base/text.h"
#include "formats/tracedat/pages.h"
#include "import/common/block_cache.h"
#include "import/linux/import.h"
#include "import/linux/record_reader.h"

namespace stallscope {
namespace linux_import {
namespace {

// For its own recordings, which have every event that the kernel offers.
constexpr SystemAdvice kRecorderAdvice{{
    {"sched_switch events", "record for longer"},
    {"sched_waking events", "record for longer"},
    {"interrupt or timer events", "record for longer"},
    {"begin and end markers", "mark the work with STALLSCOPE_ZONE from stallscope.h"},
    {"job with both a run and a done event",
     "use the GPU while recording; for a driver without job events, launch a Vulkan program with "
     "\"stallscope record -- COMMAND\""},
    {"drm_vblank_event events", "record while a display is being updated; NVIDIA's driver logs none"},
}};

class TraceDatSource : public Source {
 public:
  TraceDatSource(InputFile opened, tracedat::File parsed);

  void Prepare() override;
  uint64_t StoredBytes() const override;
  TimeRange Edges() const override;
  void ScanStream(size_t stream, RecordReader& reader, TraceBuilder& builder) override;

  const std::vector<TimeRange>& block_times() const override { return times_; }
  std::vector<Event> ListBlock(uint32_t block) const override;
  Fields Decode(const Event& event) const override;

 private:
  void ReadClock();
  const tracedat::Stream& StreamOf(uint32_t block) const;
  std::shared_ptr<const BlockCache::Block> Load(uint32_t block) const;
  const EventType& TypeOf(uint16_t id) const;

  std::vector<uint32_t> first_block_;  // By stream; blocks are numbered through all streams.
  std::vector<TimeRange> times_;       // The scans fill these in.
  mutable BlockCache cache_;
  mutable std::mutex types_mutex_;
  mutable std::unordered_map<uint16_t, EventType> types_;
};

TraceDatSource::TraceDatSource(InputFile opened, tracedat::File parsed)
    : Source(std::move(opened), std::move(parsed)) {
  ReadClock();
  if (file.recording_version != 0) advice = &kRecorderAdvice;
  // Stallscope's own ring drops the same stretch from every CPU.
  rings_may_wrap = file.recording_version == 0;
}

void TraceDatSource::ReadClock() {
  std::string name;
  for (const tracedat::Stream& stream : file.streams) {
    if (stream.clock.empty() || stream.blocks.empty()) continue;
    if (name.empty()) name = stream.clock;
    if (stream.clock == name) continue;
    file.problems.Add(
        "mixed_clocks",
        fmt::format(R"(the clocks "{}" and "{}" cannot be aligned; record with one (trace-cmd -C))", name,
                    stream.clock));
  }
  const std::set<std::string_view> not_nanoseconds{"counter", "uptime", "x86-tsc", "ppc-tb"};
  if (not_nanoseconds.contains(name) && file.tsc_multiplier == 0) {
    file.problems.Add(
        "clock_unit",
        fmt::format(R"(the clock "{}" does not count nanoseconds, so times are in its ticks)", name));
  }
  // An offset of decades is that of trace-cmd's --date. With any other, whoever recorded it has aligned it.
  constexpr Duration kThirtyYears = 30 * 365 * 24 * 3600 * kSecond;
  if (file.time_offset == 0) {
    // These three are the scheduler's clock, which is perf's default too.
    clock.name = name == "perf" || name == "global" ? "local" : name;
    for (const tracedat::ClockNote& note : tracedat::DecodeNotes<tracedat::ClockNote>(file.notes))
      clock.AddReading(note.clock, note.reading, note.since, std::clamp<Duration>(note.error, 0, kSecond));
  } else if (file.time_offset > kThirtyYears) {
    clock.name = kWallClock;
    if (!name.empty()) clock.AddReading(name, 0, file.time_offset);
  }
}

void TraceDatSource::Prepare() {
  for (const tracedat::Stream& stream : file.streams) {
    first_block_.push_back(times_.size());
    times_.resize(times_.size() + stream.blocks.size(), kNoRange);
  }
}

uint64_t TraceDatSource::StoredBytes() const {
  uint64_t bytes = 0;
  for (const tracedat::Stream& stream : file.streams) {
    for (const tracedat::Stored& block : stream.blocks) bytes += block.bytes.size();
  }
  return bytes;
}

TimeRange TraceDatSource::Edges() const {
  TimeRange edges = kNoRange;
  for (size_t stream = 0; stream < file.streams.size(); ++stream) {
    const size_t count = file.streams[stream].blocks.size();
    if (count == 0) continue;
    for (const size_t block : {size_t{0}, count - 1}) {
      for (const Event& event : ListBlock(first_block_[stream] + block))
        edges.Include(OnTraceClock(event.ts));
    }
  }
  return edges;
}

void TraceDatSource::ScanStream(size_t stream, RecordReader& reader, TraceBuilder& builder) {
  // Only a file that is not the first of its capture pays for the shift.
  struct Shifter {
    const Source& source;
    RecordReader& reader;

    void OnRecord(Time ts, const tracedat::Payload& payload) {
      reader.OnRecord(source.OnTraceClock(ts), payload);
    }
    void OnLoss(uint64_t count) { reader.OnLoss(count); }
    void OnDamage() { reader.OnDamage(); }
  } shifter{*this, reader};
  const tracedat::Stream& own = file.streams[stream];
  std::vector<uint8_t> scratch;
  for (size_t i = 0; i < own.blocks.size() && builder.Advance(own.blocks[i].bytes.size()); ++i) {
    const tracedat::Stored& block = own.blocks[i];
    if (!builder.wants_part()) reader.BeginBlock(i, own.blocks.size());
    const Bytes pages = tracedat::Expand(block, scratch);
    reader.transient = block.compression != tracedat::Compression::kNone;
    shift == 0 ? tracedat::WalkPages(file, own.page_size, pages, reader)
               : tracedat::WalkPages(file, own.page_size, pages, shifter);
    if (pages.size() < block.plain_size) reader.OnDamage();
    const TimeRange range = reader.EndBlock(pages.size());
    if (!range.empty()) times_[first_block_[stream] + i] = {range.start - shift, range.end - shift};
    if (!range.empty() && range.end > builder.trace.info.part.end) return;
  }
  if (own.cut) reader.OnCut();
}

const tracedat::Stream& TraceDatSource::StreamOf(uint32_t block) const {
  return file.streams[std::ranges::upper_bound(first_block_, block) - first_block_.begin() - 1];
}

std::shared_ptr<const BlockCache::Block> TraceDatSource::Load(uint32_t block) const {
  return cache_.Get(block, [&](std::vector<uint8_t>& storage) {
    const tracedat::Stream& stream = StreamOf(block);
    return tracedat::Expand(stream.blocks[block - first_block_[&stream - file.streams.data()]], storage);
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
    std::array<const EventType*, 251> types{};  // Spares the lock.

    void OnRecord(Time ts, tracedat::Payload payload) {
      const EventType*& type = types[payload.type() % types.size()];
      if (type == nullptr || type->id != payload.type()) type = &source.TypeOf(payload.type());
      next.type = type;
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
  lister.events.reserve(loaded->bytes.size() / 48);
  tracedat::WalkPages(file, stream.page_size, loaded->bytes, lister);
  return std::move(lister.events);
}

Fields TraceDatSource::Decode(const Event& event) const {
  return decoder.Decode({Slice(Load(event.block)->bytes, event.offset, event.size), file.big_endian});
}

}  // namespace
}  // namespace linux_import

linux_import::OpenedSource OpenTraceDat(const InputFile& input, TraceBuilder& /*builder*/) {
  Result<tracedat::File> file = tracedat::Open(input.bytes);
  if (!file) return file.error();
  return {std::make_unique<linux_import::TraceDatSource>(input, std::move(*file))};
}

}  // namespace stallscope
