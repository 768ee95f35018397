// TraceLogging event metadata, as TraceLoggingProvider.h writes it.
#include "base/text.h"
#include "formats/etl/schema_sources.h"

namespace stallscope::etl {
namespace {

constexpr uint8_t kMoreFollows = 0x80;
constexpr uint8_t kCountInLayout = 0x20;
constexpr uint8_t kCountInPayload = 0x40;
constexpr uint8_t kCustom = kCountInLayout | kCountInPayload;
constexpr uint8_t kShowAsText = 2;
constexpr uint8_t kShowAsBoolean = 3;

void SkipTags(ByteReader& reader) {
  while ((reader.U8() & kMoreFollows) != 0) {
  }
}

InType Refine(InType type, uint8_t out_type) {
  if (type == InType::kBinary) return InType::kCountedBinary;
  if (type == InType::kU8 && out_type == kShowAsBoolean) return InType::kBool8;
  if (type == InType::kU8 && out_type == kShowAsText) return InType::kChar;
  return type == InType::kU16 && out_type == kShowAsText ? InType::kWideChar : type;
}

std::vector<Property> ReadProperties(ByteReader& reader, size_t count, int depth) {
  std::vector<Property> properties;
  while (properties.size() < count && reader.remaining() > 0 && depth <= kMaxStructDepth) {
    Property property{.name = ValidUtf8(reader.Text())};
    const uint8_t in_type = reader.U8();
    uint8_t out_type = (in_type & kMoreFollows) != 0 ? reader.U8() : 0;
    if ((out_type & kMoreFollows) != 0) SkipTags(reader);
    out_type &= ~kMoreFollows;
    property.type = Refine(static_cast<InType>(in_type & 0x1F), out_type);
    if ((in_type & kCustom) == kCustom) {
      reader.Skip(reader.U16());
      property.type = InType::kCountedBinary;
    } else if ((in_type & kCountInLayout) != 0) {
      property.count = {Extent::From::kLayout, reader.U16()};
    } else if ((in_type & kCountInPayload) != 0) {
      property.count = {Extent::From::kPrefix};
    }
    if (!reader.ok()) break;
    if (property.type == InType::kStruct) property.members = ReadProperties(reader, out_type, depth + 1);
    properties.push_back(std::move(property));
  }
  return properties;
}

}  // namespace

Layout ParseTraceLogging(Bytes schema) {
  ByteReader reader(Slice(schema, 0, ByteReader(schema).U16()));
  reader.Skip(2);
  SkipTags(reader);
  return {.name = ValidUtf8(reader.Text()), .properties = ReadProperties(reader, SIZE_MAX, 0)};
}

}  // namespace stallscope::etl
