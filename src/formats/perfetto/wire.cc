#include "formats/perfetto/wire.h"

#include "base/text.h"

namespace stallscope::perfetto {
namespace {

constexpr int kDeepestMessage = 32;

std::optional<uint64_t> TakeVarint(Bytes& bytes) {
  if (bytes.empty()) return std::nullopt;
  const char* at = AsText(bytes).data();
  const char* const end = at + bytes.size();
  try {
    const uint64_t number = protozero::decode_varint(&at, end);
    bytes = bytes.last(end - at);
    return number;
  } catch (const protozero::exception&) {
    return std::nullopt;
  }
}

// Nothing but the schema tells a text from a message. A message nearly always has control characters.
decltype(Field::value) GuessValue(Bytes bytes, int depth);

Field DecodeAt(const WireField& field, std::span<const FieldName> names, int depth) {
  const auto known = std::ranges::find(names, field.number, &FieldName::number);
  const char kind = known == names.end() ? '?' : known->kind;
  Field decoded{known == names.end() ? std::to_string(field.number) : ValidUtf8(known->name), field.Signed()};
  if (field.has_bytes()) {
    decoded.value = kind == 's' ? ValidUtf8(field.Text()) : GuessValue(field.bytes, depth);
  } else if (kind == 'u') {
    decoded.value = field.value;
  } else if (kind == 'x') {
    decoded.value = Field::Address{field.value};
  } else if (kind == 'f') {
    decoded.value = field.Real();
  }
  return decoded;
}

decltype(Field::value) GuessValue(Bytes bytes, int depth) {
  if (std::ranges::none_of(bytes, [](uint8_t byte) { return byte < ' '; })) return ValidUtf8(AsText(bytes));
  if (depth == kDeepestMessage) return Hex(bytes);
  if (!ForEachField(bytes, [](const WireField&) {})) return ValidUtf8(AsText(bytes));
  Field::Group group;
  ForEachField(bytes, [&](const WireField& field) { group.items.push_back(DecodeAt(field, {}, depth + 1)); });
  return group;
}

}  // namespace

void AppendVarints(const WireField& field, std::vector<uint64_t>& numbers) {
  if (!field.has_bytes()) return numbers.push_back(field.value);
  for (Bytes rest = field.bytes; const std::optional<uint64_t> number = TakeVarint(rest);)
    numbers.push_back(*number);
}

void AppendFixed64s(const WireField& field, std::vector<uint64_t>& numbers) {
  if (!field.has_bytes()) return numbers.push_back(field.value);
  for (ByteReader reader(field.bytes); reader.remaining() >= sizeof(uint64_t);)
    numbers.push_back(reader.U64());
}

WireField CutField(Bytes rest) {
  const uint64_t key = TakeVarint(rest).value_or(0);
  const auto type = static_cast<WireField::Type>(key & 7);
  if (type != WireField::Type::length_delimited || key > UINT32_MAX) return {};
  const std::optional<uint64_t> size = TakeVarint(rest);
  if (!size || *size <= rest.size()) return {};
  return {static_cast<uint32_t>(key >> 3), type, *size, rest};
}

std::vector<FieldName> ParseFieldNames(std::string_view text) {
  std::vector<FieldName> names;
  for (std::string_view word; !text.empty();) {
    std::tie(word, text) = SplitOnce(text, ' ');
    const auto [number, rest] = SplitOnce(word, ':');
    const auto [name, kind] = SplitOnce(rest, ':');
    names.push_back({ParseNumber<uint32_t>(number).value_or(0), name, kind.empty() ? '?' : kind.front()});
  }
  return names;
}

Field DecodeField(const WireField& field, std::span<const FieldName> names) {
  return DecodeAt(field, names, 0);
}

Fields DecodeMessage(Bytes message, std::span<const FieldName> names) {
  Fields fields;
  WireReader reader(message);
  for (WireField field; reader.Next(field);) fields.push_back(DecodeField(field, names));
  if (!reader.rest().empty()) fields.push_back({"data", Hex(reader.rest())});
  return fields;
}

}  // namespace stallscope::perfetto
