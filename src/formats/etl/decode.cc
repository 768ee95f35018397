#include "formats/etl/decode.h"

#include <fmt/format.h>

#include <chrono>
#include <optional>

#include "base/text.h"
#include "formats/etl/schema_sources.h"

namespace stallscope::etl {
namespace {

using Value = decltype(Field::value);

// Structures without members take no bytes, so the payload's size does not bound the work.
constexpr size_t kMaxFields = 1 << 17;

std::string FormatFileTime(uint64_t filetime) {
  using namespace std::chrono;
  constexpr uint64_t kPerSecond = 10'000'000;
  const uint64_t second = filetime / kPerSecond % 86400;
  const year_month_day date(sys_days(year(1601) / 1 / 1) + days(filetime / kPerSecond / 86400));
  return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}.{:07}Z", static_cast<int>(date.year()),
                     static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()), second / 3600,
                     second / 60 % 60, second % 60, filetime % kPerSecond);
}

std::string Meaning(const ValueMap& map, uint64_t number) {
  if (!map.is_bit_flags) {
    const auto found = map.names.find(static_cast<uint32_t>(number));
    return found == map.names.end() ? "" : found->second;
  }
  std::string names;
  uint64_t unnamed = number;
  for (uint64_t bits = number & UINT32_MAX; bits != 0; bits &= bits - 1) {
    const auto found = map.names.find(1U << std::countr_zero(bits));
    if (found == map.names.end()) continue;
    names += (names.empty() ? "" : "|") + found->second;
    unnamed -= found->first;
  }
  // Some views show the names in place of the number, so they must not pass for all of it.
  return names.empty() || unnamed == 0 ? names : fmt::format("{}|{:#x}", names, unnamed);
}

class PayloadDecoder {
 public:
  PayloadDecoder(const Record& record, const Schemas& schemas)
      : record_(record), schemas_(schemas), reader_(record.payload) {}

  // Gives what follows the last whole top-level field.
  Bytes ReadAll(const std::vector<Property>& properties, Fields& fields) {
    Bytes rest = reader_.rest();
    scopes_.push_back(&fields);
    for (const Property& property : properties) {
      std::optional<Field> field = Read(property);
      if (!field) break;
      fields.push_back(std::move(*field));
      rest = reader_.rest();
    }
    scopes_.pop_back();
    return rest;
  }

 private:
  std::optional<Field> Read(const Property& property) {
    if (property.count.from == Extent::From::kNowhere) return ReadItem(property, property.name);
    const bool to_the_end = property.count.from == Extent::From::kRest;
    Field::Group array{.is_array = true};
    for (uint64_t left = SizeOf(property.count); left > 0 && !(to_the_end && reader_.remaining() == 0);
         --left) {
      std::optional<Field> item = ReadItem(property, {});
      if (!item) return std::nullopt;
      array.items.push_back(std::move(*item));
    }
    if (!reader_.ok()) return std::nullopt;
    if (property.type != InType::kChar && property.type != InType::kWideChar)
      return Field{property.name, std::move(array)};
    std::string text;
    for (const Field& character : array.items) text += character.Text();
    return Field{property.name, text};
  }

  std::optional<Field> ReadItem(const Property& property, const std::string& name) {
    std::optional<Value> value = ++fields_read_ <= kMaxFields ? ReadValue(property) : std::nullopt;
    if (!value || !reader_.ok()) return std::nullopt;
    Field field{name, std::move(*value)};
    if (!property.map.empty()) {
      const auto own = schemas_.maps.find({record_.provider, property.map});
      const ValueMap* map =
          own != schemas_.maps.end() ? &own->second : FindBuiltinMap(record_.provider, property.map);
      if (map != nullptr) field.meaning = Meaning(*map, field.Number());
    }
    return field;
  }

  uint64_t SizeOf(const Extent& extent) {
    if (extent.from == Extent::From::kPrefix) return reader_.U16();
    if (extent.from == Extent::From::kRest) return reader_.remaining();
    if (extent.from != Extent::From::kField) return extent.fixed;
    for (auto scope = scopes_.rbegin(); scope != scopes_.rend(); ++scope) {
      if (const Field* field = FindField(**scope, extent.field))
        return std::min<uint64_t>(field->Number(), UINT32_MAX);
    }
    return 0;
  }

  static std::string Narrow(Bytes bytes) { return ValidUtf8(TextUpToZero(bytes)); }
  static std::string Wide(Bytes bytes) { return Utf16ToUtf8(ByteReader(bytes).WideText()); }

  std::string ReadSid() {
    const uint8_t revision = reader_.U8();
    const uint8_t parts = reader_.U8();
    uint64_t authority = 0;
    for (const uint8_t byte : reader_.Take(6)) authority = authority << 8 | byte;
    std::string text = fmt::format("S-{}-{}", revision, authority);
    for (int i = 0; i < parts; ++i) text += fmt::format("-{}", reader_.U32());
    return text;
  }

  std::string ReadUserSid() {
    if (reader_.U32() == 0) return {};
    reader_.Skip(2 * record_.pointer_size - 4);
    return ReadSid();
  }

  uint64_t ReadBigEndian16() {
    const uint64_t high = reader_.U8();
    return high << 8 | reader_.U8();
  }

  std::string ReadIpV6() {
    std::array<uint64_t, 8> groups{};
    for (uint64_t& group : groups) group = ReadBigEndian16();
    return fmt::format("{:x}", fmt::join(groups, ":"));
  }

  std::string ReadSystemTime() {
    const auto part = reader_.Read<std::array<uint16_t, 8>>();  // The third is the day of the week.
    return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}.{:03}", part[0], part[1], part[3], part[4],
                       part[5], part[6], part[7]);
  }

  std::optional<Value> ReadStruct(const Property& property) {
    Field::Group group;
    ReadAll(property.members, group.items);
    if (group.items.size() < property.members.size()) return std::nullopt;
    return group;
  }

  // clang-format off
  std::optional<Value> ReadValue(const Property& property) {
    const bool has_length = property.length.from != Extent::From::kNowhere;
    switch (property.type) {
      case InType::kWideText: return Wide(has_length ? reader_.Take(2 * SizeOf(property.length)) : reader_.WideText());
      case InType::kText: return Narrow(has_length ? reader_.Take(SizeOf(property.length)) : AsBytes(reader_.Text()));
      case InType::kCountedWideText: return Wide(reader_.Take(reader_.U16()));
      case InType::kCountedText: return Narrow(reader_.Take(reader_.U16()));
      case InType::kWideChar: return Wide(reader_.Take(2));
      case InType::kChar: return Narrow(reader_.Take(1));
      case InType::kI8: return int64_t{reader_.Read<int8_t>()};
      case InType::kI16: return int64_t{reader_.Read<int16_t>()};
      case InType::kI32: return int64_t{reader_.I32()};
      case InType::kI64: return reader_.I64();
      case InType::kU8: return uint64_t{reader_.U8()};
      case InType::kU16: return uint64_t{reader_.U16()};
      case InType::kU32: return uint64_t{reader_.U32()};
      case InType::kU64: return reader_.U64();
      case InType::kSize: return reader_.Word(record_.pointer_size);
      case InType::kHex32: return Field::Address{reader_.U32()};
      case InType::kHex64: return Field::Address{reader_.U64()};
      case InType::kPointer: return Field::Address{reader_.Word(record_.pointer_size)};
      case InType::kFloat: return double{reader_.Read<float>()};
      case InType::kDouble: return reader_.Read<double>();
      case InType::kBool8: return reader_.U8() != 0;
      case InType::kBool32: return reader_.U32() != 0;
      case InType::kBinary: return Hex(reader_.Take(SizeOf(property.length)));
      case InType::kCountedBinary: return Hex(reader_.Take(reader_.U16()));
      case InType::kGuid: return reader_.Read<Guid>().Text();
      case InType::kFileTime: return FormatFileTime(reader_.U64());
      case InType::kSystemTime: return ReadSystemTime();
      case InType::kSid: return ReadSid();
      case InType::kUserSid: return ReadUserSid();
      case InType::kIpV4: return fmt::format("{}", fmt::join(reader_.Take(4), "."));
      case InType::kIpV6: return ReadIpV6();
      case InType::kPort: return ReadBigEndian16();
      case InType::kStruct: return ReadStruct(property);
      case InType::kNull: return std::string();
    }
    return std::nullopt;  // Its size is not known, so nothing after it can be found.
  }
  // clang-format on

  const Record& record_;
  const Schemas& schemas_;
  ByteReader reader_;
  std::vector<const Fields*> scopes_;
  size_t fields_read_ = 0;
};

}  // namespace

Bytes DecodePayload(const Record& record, const Layout& layout, const Schemas& schemas, Fields& fields) {
  fields.reserve(fields.size() + layout.properties.size());
  return PayloadDecoder(record, schemas).ReadAll(layout.properties, fields);
}

}  // namespace stallscope::etl
