// TRACE_EVENT_INFO and EVENT_MAP_INFO, as tdh.h declares them.
#include "base/text.h"
#include "formats/etl/schema_sources.h"

namespace stallscope::etl {
namespace {

constexpr size_t kPropertiesOffset = 112;
constexpr size_t kPropertySize = 24;
constexpr uint32_t kIsStruct = 0x1;
constexpr uint32_t kLengthInField = 0x2;
constexpr uint32_t kCountInField = 0x4;
constexpr uint32_t kFixedCount = 0x20;
constexpr size_t kLongestName = 1024;

std::string TextAt(Bytes block, uint32_t offset) {
  if (offset == 0) return {};
  return std::string(Trim(Utf16ToUtf8(ByteReader(Slice(block, offset, kLongestName)).WideText())));
}

uint32_t WordAt(Bytes block, size_t offset) { return ByteReader(Slice(block, offset)).U32(); }

class PropertyReader {
 public:
  explicit PropertyReader(Bytes info)
      : info_(info),
        count_(std::min<size_t>(WordAt(info, 100), Slice(info, kPropertiesOffset).size() / kPropertySize)) {}

  std::vector<Property> Read(size_t first, size_t count, int depth) {
    std::vector<Property> properties;
    // Structures may share members, so a damaged table could otherwise grow without bound.
    for (size_t index = first; index < std::min(first + count, count_) && built_ < 4 * count_;
         ++index, ++built_) {
      properties.push_back(ReadOne(index, depth));
    }
    return properties;
  }

 private:
  std::string NameOf(size_t index) const {
    return TextAt(info_, WordAt(info_, kPropertiesOffset + index * kPropertySize + 4));
  }

  Property ReadOne(size_t index, int depth) {
    ByteReader reader(Slice(info_, kPropertiesOffset + index * kPropertySize));
    const uint32_t flags = reader.U32();
    reader.Skip(4);
    const uint16_t in_type = reader.U16();
    const uint16_t out_type = reader.U16();
    const uint32_t map = reader.U32();
    const uint16_t count = reader.U16();
    const uint16_t length = reader.U16();
    Property property{.name = NameOf(index), .type = static_cast<InType>(in_type)};
    if ((flags & kCountInField) != 0) {
      property.count = {.from = Extent::From::kField, .field = NameOf(count)};
    } else if (count > 1 || (flags & kFixedCount) != 0) {
      property.count = {Extent::From::kLayout, count};
    }
    if ((flags & kIsStruct) != 0) {
      property.type = InType::kStruct;
      if (depth < kMaxStructDepth) property.members = Read(in_type, out_type, depth + 1);
      return property;
    }
    constexpr uint16_t kIpV6OutType = 24;
    if ((flags & kLengthInField) != 0) {
      property.length = {.from = Extent::From::kField, .field = NameOf(length)};
    } else if (length > 0 || out_type == kIpV6OutType) {
      property.length = {Extent::From::kLayout, length > 0 ? length : 16U};
    }
    property.map = TextAt(info_, map);
    return property;
  }

  Bytes info_;
  size_t count_;
  size_t built_ = 0;
};

}  // namespace

std::string JoinEventName(std::string_view task, std::string_view opcode) {
  if (opcode.starts_with("win:")) opcode.remove_prefix(4);
  if (opcode.empty() || opcode == "Info") return std::string(task);
  return task.empty() ? std::string(opcode) : std::string(task) + "/" + std::string(opcode);
}

void AddEventInfo(Bytes payload, Schemas& schemas) {
  if (payload.size() < kPropertiesOffset) return;
  const Schemas::Key key{Load<Guid>(payload.data()), Load<uint16_t>(&payload[32]), payload[34]};
  if (schemas.layouts.contains(key)) return;
  Layout layout{TextAt(payload, WordAt(payload, 52)),
                JoinEventName(TextAt(payload, WordAt(payload, 68)), TextAt(payload, WordAt(payload, 72))),
                PropertyReader(payload).Read(0, WordAt(payload, 104), 0)};
  if (!layout.provider.empty()) schemas.provider_names.emplace(key.provider, layout.provider);
  schemas.layouts.emplace(key, std::move(layout));
}

void AddMapInfo(Bytes payload, Schemas& schemas) {
  ByteReader reader(payload);
  const auto provider = reader.Read<Guid>();
  const Bytes block = reader.rest();
  std::string name = TextAt(block, reader.U32());
  ValueMap map{.is_bit_flags = (reader.U32() & 2) != 0};
  uint32_t count = reader.U32();
  reader.Skip(4);
  for (; count > 0 && reader.remaining() >= 8; --count) {
    std::string text = TextAt(block, reader.U32());
    map.names[reader.U32()] = std::move(text);
  }
  schemas.maps.emplace(std::pair(provider, std::move(name)), std::move(map));
}

}  // namespace stallscope::etl
