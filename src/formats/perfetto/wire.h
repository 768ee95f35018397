// Protobuf fields without a schema. A field of another type than was expected reads as zero or as nothing.
#pragma once

#include <optional>
#include <protozero/pbf_reader.hpp>

#include "base/bytes.h"
#include "base/field.h"

namespace stallscope::perfetto {

struct WireField {
  using Type = protozero::pbf_wire_type;

  uint32_t number = 0;
  Type type = Type::unknown;
  uint64_t value = 0;
  Bytes bytes;

  explicit operator bool() const { return number != 0; }
  bool has_bytes() const { return type == Type::length_delimited; }
  int32_t Id() const { return static_cast<int32_t>(value); }
  int64_t Signed() const { return static_cast<int64_t>(value); }
  double Real() const { return type == Type::fixed64 ? std::bit_cast<double>(value) : 0; }
  std::string_view Text() const { return AsText(bytes); }
  // The last field of this number in the message that this one holds.
  WireField operator[](uint32_t inner) const;
};

class WireReader {
 public:
  explicit WireReader(Bytes bytes) : rest_(bytes) {}

  // False at the end, or at a field that is damaged or cut.
  bool Next(WireField& field) {
    if (rest_.empty()) return false;
    try {
      protozero::pbf_reader reader(reinterpret_cast<const char*>(rest_.data()), rest_.size());
      reader.next();
      field = {reader.tag(), reader.wire_type()};
      if (field.type == WireField::Type::varint) {
        field.value = reader.get_uint64();
      } else if (field.has_bytes()) {
        const protozero::data_view view = reader.get_view();
        field.bytes = AsBytes({view.data(), view.size()});
      } else {
        field.value = field.type == WireField::Type::fixed64 ? reader.get_fixed64() : reader.get_fixed32();
      }
      rest_ = rest_.last(reader.length());
      return true;
    } catch (const protozero::exception&) {
      return false;
    }
  }
  Bytes rest() const { return rest_; }

 private:
  Bytes rest_;
};

// False if the message cannot be read to its end.
template <typename Visit>
bool ForEachField(Bytes message, Visit visit) {
  WireReader reader(message);
  for (WireField field; reader.Next(field);) visit(field);
  return reader.rest().empty();
}

template <typename Visit>
void ForEachField(Bytes message, uint32_t number, Visit visit) {
  ForEachField(message, [&](const WireField& field) {
    if (field.number == number) visit(field);
  });
}

inline WireField FindField(Bytes message, uint32_t number) {
  WireField found;
  ForEachField(message, number, [&](const WireField& field) { found = field; });
  return found;
}

inline WireField WireField::operator[](uint32_t inner) const { return FindField(bytes, inner); }

// The numbers of a repeated field, packed or not.
void AppendVarints(const WireField& field, std::vector<uint64_t>& numbers);
void AppendFixed64s(const WireField& field, std::vector<uint64_t>& numbers);

// If `rest` is a message or a text that the end of the data cuts short: as much of it as there is.
WireField CutField(Bytes rest);

// Names for the fields of one message, as "1:name:s 2:pid 3:count:u". The kinds are s (a text), u (unsigned),
// x (an address), k (the id of a kernel symbol) and f (a double). Without one a number is signed, and bytes
// are whatever they look like.
struct FieldName {
  uint32_t number;
  std::string_view name;
  char kind;
};
std::vector<FieldName> ParseFieldNames(std::string_view text);
// Fields that have no name go by their numbers.
Fields DecodeMessage(Bytes message, std::span<const FieldName> names = {});
Field DecodeField(const WireField& field, std::span<const FieldName> names = {});

}  // namespace stallscope::perfetto
