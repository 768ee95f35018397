// Lists and decodes a Perfetto trace's events.
#include <fmt/core.h>

#include <protozero/pbf_writer.hpp>

#include "base/text.h"
#include "formats/perfetto/field_numbers.h"
#include "formats/perfetto/track_event.h"
#include "import/perfetto/source.h"

namespace stallscope::perfetto_import {
namespace {

using namespace perfetto;

// SQL tells events apart by a quarter of their offset.
constexpr uint32_t kOffsetStep = 4;

// What precedes an event's fields in a loaded bundle.
struct ListedHead {
  Time ts;
  int32_t tid;
  uint32_t number;
  uint64_t size;
};

struct PacketKind {
  uint32_t field;
  const char* name;
  const char* fields;
};

constexpr PacketKind kPacketKinds[] = {
    {packet::kPerfSample, "perf_sample",
     "1:cpu 2:pid 3:tid 4:callstack_iid 5:cpu_mode 16:unwind_error 17:kernel_records_lost 18:skipped"},
    {packet::kGpuRenderStage, "gpu_render_stage",
     "1:event_id 2:duration 3:hw_queue_id 4:stage_id 5:context:x 6:extra_data 8:render_target:x "
     "9:render_pass:x "
     "10:submission_id 11:gpu_id 12:command_buffer:x 13:hw_queue_iid 14:stage_iid 17:name:s "
     "18:event_wait_id"},
    {packet::kGpuCounterEvent, "gpu_counters", "1:counter_id 2:int_value 3:double_value:f"}};

constexpr const char* kDisplayFrameFields =
    "1:cookie 2:token 3:pid 4:present_type 5:on_time_finish 6:gpu_composition 7:jank_type 8:prediction_type";
constexpr const char* kSurfaceFrameFields =
    "1:cookie 2:token 3:display_frame_token 4:pid 5:layer_name:s 6:present_type 7:on_time_finish "
    "8:gpu_composition 9:jank_type 10:prediction_type 11:is_buffer";
constexpr PacketKind kFrameKinds[] = {
    {frame_timeline::kExpectedDisplay, "expected_display_frame_start", kDisplayFrameFields},
    {frame_timeline::kActualDisplay, "actual_display_frame_start", kDisplayFrameFields},
    {frame_timeline::kExpectedSurface, "expected_surface_frame_start", kSurfaceFrameFields},
    {frame_timeline::kActualSurface, "actual_surface_frame_start", kSurfaceFrameFields},
    {frame_timeline::kEnd, "frame_end", "1:cookie"}};

// With the message that holds its fields.
std::pair<const PacketKind*, Bytes> KindOf(const Record& record) {
  if (record.field != packet::kFrameTimeline)
    return {std::ranges::find(kPacketKinds, record.field, &PacketKind::field), record.bytes()};
  for (const PacketKind& kind : kFrameKinds) {
    if (const WireField part = record[kind.field]) return {&kind, part.bytes};
  }
  static constexpr PacketKind kOtherFrameEvent{0, "frame_timeline", ""};
  return {&kOtherFrameEvent, record.bytes()};
}

Fields DecodeTrackEvent(const Capture& capture, const Record& record) {
  const TrackEvent event = ReadTrackEvent(capture, record);
  Fields fields{{"phase", ValidUtf8({&event.phase, event.phase == 0 ? 0U : 1U})}};
  if (event.is_legacy) fields.push_back({"legacy", true});
  if (const auto track = capture.tracks.find(event.track);
      track != capture.tracks.end() && !track->second.name.empty())
    fields.push_back({"track", ValidUtf8(track->second.name)});
  if (event.track != 0 && !event.is_on_thread) fields.push_back({"track_uuid", Field::Address{event.track}});
  if (event.id != 0) fields.push_back({"id", Field::Address{event.id}});
  if (event.phase == 'X') fields.push_back({"dur", event.duration});
  if (event.phase == 'C' && !event.is_legacy) fields.push_back({"value", event.value});
  std::ranges::move(ReadAnnotations(capture, record), std::back_inserter(fields));
  return fields;
}

bool IsSymbol(const FtraceLayout* layout, const WireField& field) {
  return layout != nullptr && std::ranges::any_of(layout->fields, [&](const FieldName& name) {
           return name.number == field.number && name.kind == 'k';
         });
}

std::vector<WireField> FieldsIn(Bytes message) {
  std::vector<WireField> fields;
  ForEachField(message, [&](const WireField& field) { fields.push_back(field); });
  return fields;
}

}  // namespace

const EventType& PerfettoSource::TypeOf(std::string_view provider, std::string_view name, uint32_t id) const {
  const std::lock_guard lock(types_mutex_);
  if (const auto known = types_.find(std::tuple(provider, name, id)); known != types_.end())
    return known->second;
  return types_[{std::string(provider), std::string(name), id}] = {
             .provider = ValidUtf8(provider),
             .name = name.empty() ? fmt::format("Event {}", id) : ValidUtf8(name),
             .id = id};
}

// Compact events are written out, so that each can be decoded alone.
std::shared_ptr<const BlockCache::Block> PerfettoSource::LoadBundle(uint32_t block) const {
  return cache_.Get(block, [&](std::vector<uint8_t>& storage) {
    const Bundle& bundle = capture.bundles[block];
    Running running = running_before_[block];
    std::string bytes;
    std::string payload;
    BundleReader().Read(bundle.bytes, running, [&](const FtraceEvent& event) {
      payload.clear();
      protozero::pbf_writer writer(payload);
      const FtraceLayout* layout = layouts.Find(event.number);
      for (WireField field : event.fields) {
        const std::string_view symbol =
            IsSymbol(layout, field) ? capture.KernelSymbolIn(bundle, field.value) : "";
        if (!symbol.empty()) field = {field.number, WireField::Type::length_delimited, 0, AsBytes(symbol)};
        field.has_bytes() ? writer.add_bytes(field.number, std::string(field.Text()))
                          : writer.add_uint64(field.number, field.value);
      }
      const Time ts = capture.clocks.Convert(bundle.clock, event.ts);
      if (ts == kNoTime) return;
      Append(bytes, ListedHead{ts, event.tid, event.number, payload.size()});
      bytes += payload;
    });
    storage.assign(bytes.begin(), bytes.end());
    return Bytes(storage);
  });
}

std::vector<Event> PerfettoSource::ListBundle(uint32_t block) const {
  std::vector<Event> events;
  const auto loaded = LoadBundle(block);
  for (ByteReader reader(loaded->bytes); reader.remaining() > 0;) {
    const auto head = reader.Read<ListedHead>();
    Event event{.ts = head.ts,
                .tid = head.tid,
                .block = block,
                .offset = static_cast<uint32_t>(reader.position()),
                .size = static_cast<uint32_t>(head.size),
                .cpu = static_cast<CpuIndex>(capture.bundles[block].cpu)};
    const Bytes payload = reader.Take(head.size);
    if (head.number == ftrace_event::kGeneric) {
      event.type = &TypeOf("generic", FindField(payload, generic::kName).Text(), head.number);
    } else if (const FtraceLayout* layout = layouts.Find(head.number)) {
      event.type = &TypeOf(layout->system, layout->name, head.number);
    } else {
      event.type = &TypeOf("ftrace", {}, head.number);
    }
    events.push_back(event);
  }
  return events;
}

Event PerfettoSource::Describe(const Record& record) const {
  Event event{.ts = record.ts, .cpu = kNoCpu};
  if (record.field == packet::kTrackEvent) {
    const TrackEvent read = ReadTrackEvent(capture, record);
    const std::string_view unnamed =
        read.phase == 'E' ? "(end)" : (read.phase == 'C' ? "(counter)" : "(no name)");
    event.type = &TypeOf(read.category.empty() ? "track_event" : read.category,
                         read.name.empty() ? unnamed : read.name, record.field);
    event.pid = std::max(read.pid, kUnknownId);
    event.tid = std::max(read.tid, kUnknownId);
    return event;
  }
  event.type = &TypeOf("perfetto", KindOf(record).first->name, record.field);
  if (record.field == packet::kPerfSample && record[sample::kTid]) {
    if (const WireField cpu = record[sample::kCpu]; cpu && cpu.value < kMaxCpus) event.cpu = cpu.value;
    event.pid = std::max(record[sample::kPid].Id(), kUnknownId);
    event.tid = std::max(record[sample::kTid].Id(), kUnknownId);
  }
  return event;
}

std::vector<Event> PerfettoSource::ListBlock(uint32_t block) const {
  if (block < capture.bundles.size()) return ListBundle(block);
  std::vector<Event> events;
  const size_t first = (block - capture.bundles.size()) * kEventsInBlock;
  for (size_t row = first; row < std::min(first + kEventsInBlock, capture.events.size()); ++row) {
    events.push_back(Describe(capture.events[row]));
    events.back().block = block;
    events.back().offset = (row - first) * kOffsetStep;
    events.back().size = capture.events[row].size;
  }
  return events;
}

Fields PerfettoSource::Decode(const Event& event) const {
  if (event.block < capture.bundles.size()) {
    const auto loaded = LoadBundle(event.block);
    const Bytes payload = Slice(loaded->bytes, event.offset, event.size);
    if (event.type->id != ftrace_event::kGeneric) {
      const FtraceLayout* layout = layouts.Find(event.type->id);
      return layout == nullptr ? DecodeMessage(payload) : DecodeMessage(payload, layout->fields);
    }
    std::vector<WireField> values;
    const FtraceLayout layout = UnpackGeneric(FieldsIn(payload), values);
    Fields fields;
    for (size_t i = 0; i < values.size(); ++i)
      fields.push_back(DecodeField(values[i], {&layout.fields[i], 1}));
    return fields;
  }
  const Record& record =
      capture.events[(event.block - capture.bundles.size()) * kEventsInBlock + event.offset / kOffsetStep];
  if (record.field == packet::kTrackEvent) return DecodeTrackEvent(capture, record);
  const auto [kind, message] = KindOf(record);
  const std::vector<FieldName> names = ParseFieldNames(kind->fields);
  if (record.field != packet::kGpuCounterEvent) return DecodeMessage(message, names);
  Field::Group counters{.is_array = true};
  ForEachField(message, gpu_counters::kCounter, [&](const WireField& counter) {
    counters.items.push_back({{}, Field::Group{DecodeMessage(counter.bytes, names)}});
  });
  return {{"counters", std::move(counters)}};
}

}  // namespace stallscope::perfetto_import
