#include "formats/etl/catalog.h"

#include <fmt/core.h>

#include "base/text.h"
#include "formats/etl/decode.h"
#include "formats/etl/providers.h"
#include "formats/etl/schema_sources.h"

namespace stallscope::etl {
namespace {

constexpr uint16_t kDotNetStackWalk = 82;

// EventSource's envelope around a piece of its manifest.
const Layout& ManifestChunkLayout() {
  using enum InType;
  static const Layout layout{
      .name = "ManifestData",
      .properties = {{"Format", kU8},
                     {"MajorVersion", kU8},
                     {"MinorVersion", kU8},
                     {"Magic", kU8},
                     {"TotalChunks", kU16},
                     {"ChunkNumber", kU16},
                     {.name = "Text", .type = kText, .length = {Extent::From::kRest}}}};
  return layout;
}

void AddStack(Bytes item, size_t pointer_size, Fields& fields) {
  if (item.empty()) return;
  Field::Group frames{.is_array = true};
  for (ByteReader reader(Slice(item, 8)); reader.remaining() >= pointer_size;) {
    frames.items.push_back({.value = Field::Address{reader.Word(pointer_size)}});
  }
  fields.push_back({"Stack", std::move(frames)});
}

}  // namespace

void Catalog::Learn(const Record& record) {
  const std::lock_guard lock(mutex_);
  if (record.kind == Record::Kind::kEvent) {
    ByteReader reader(record.payload);
    const bool is_xml = (reader.U32() & 0xFF0000FF) == 0x5B000001;
    reader.Skip(2);
    const uint16_t index = reader.U16();
    if (is_xml) manifest_chunks_.try_emplace({record.provider, record.pid, index}, AsText(reader.rest()));
  } else if (record.id == 32) {
    AddEventInfo(record.payload, schemas_);
  } else if (record.id == 33) {
    AddMapInfo(record.payload, schemas_);
  }
}

void Catalog::FinishLearning() {
  std::map<std::pair<Guid, int32_t>, std::string> manifests;
  for (const auto& [key, chunk] : manifest_chunks_) manifests[{std::get<0>(key), std::get<1>(key)}] += chunk;
  for (const auto& [key, xml] : manifests) AddManifest(xml, schemas_);
  manifest_chunks_.clear();
  // The runtime declares a stack of two frames, and logs them all.
  const auto walk = schemas_.layouts.find({kDotNetRuntime, kDotNetStackWalk, 0});
  if (walk != schemas_.layouts.end() && !walk->second.properties.empty())
    walk->second.properties.back().count = {Extent::From::kRest};
}

const Layout* Catalog::SharedLayoutOf(const Record& record) const {
  const Schemas::Key key{record.provider, record.id, record.version};
  if (record.kind == Record::Kind::kEvent) {
    if (record.id == kManifestId) return &ManifestChunkLayout();
    const auto embedded = schemas_.layouts.find(key);
    if (embedded != schemas_.layouts.end()) return &embedded->second;
  }
  return record.kind == Record::Kind::kMessage ? nullptr : FindBuiltinLayout(key);
}

Catalog::Names Catalog::NamesOf(const Record& record) const {
  Names names{ValidUtf8(TextUpToZero(Slice(record.Item(Record::kProviderTraits), 2)))};
  if (names.provider.empty()) {
    const auto embedded = schemas_.provider_names.find(record.provider);
    names.provider =
        embedded != schemas_.provider_names.end() ? embedded->second : BuiltinProviderName(record.provider);
  }
  if (names.provider.empty()) {
    const bool is_bare_group = record.kind == Record::Kind::kKernel;
    names.provider =
        is_bare_group ? fmt::format("Kernel group {}", record.provider.low) : record.provider.Text();
  }
  if (const Bytes schema = record.Item(Record::kSchema); !schema.empty()) {
    names.event = ParseTraceLogging(schema).name;
  } else if (const Layout* layout = SharedLayoutOf(record)) {
    names.event = layout->name;
  }
  if (names.event.empty()) {
    constexpr const char* kNumberNames[] = {"Opcode", "Opcode", "Event", "Message"};
    names.event = fmt::format("{} {}", kNumberNames[static_cast<size_t>(record.kind)], record.id);
  }
  return names;
}

Bytes Catalog::DecodeInto(const Record& record, Fields& fields) const {
  if (const Bytes schema = record.Item(Record::kSchema); !schema.empty()) {
    return DecodePayload(record, ParseTraceLogging(schema), schemas_, fields);
  }
  if (record.is_plain_text()) {
    return DecodePayload(record, {.properties = {{"Text", InType::kWideText}}}, schemas_, fields);
  }
  const Layout* layout = SharedLayoutOf(record);
  return layout == nullptr ? record.payload : DecodePayload(record, *layout, schemas_, fields);
}

Fields Catalog::Decode(const Record& record) const {
  Fields fields;
  DecodeInto(record, fields);
  return fields;
}

Fields Catalog::DecodeAll(const Record& record) const {
  Fields fields;
  const Bytes rest = DecodeInto(record, fields);
  if (record.activity() != Guid{}) fields.push_back({"ActivityId", record.activity().Text()});
  if (const Bytes related = record.Item(Record::kRelatedActivity); !related.empty()) {
    fields.push_back({"RelatedActivityId", ByteReader(related).Read<Guid>().Text()});
  }
  AddStack(record.Item(Record::kStack32), 4, fields);
  AddStack(record.Item(Record::kStack64), 8, fields);
  if (!rest.empty()) fields.push_back({"data", Hex(rest)});
  return fields;
}

}  // namespace stallscope::etl
