#include "formats/etl/plain_fields.h"

namespace stallscope::etl {
namespace {

// Zero if it is no whole number.
uint8_t SizeOfNumber(InType type, uint8_t pointer_size) {
  using enum InType;
  // clang-format off
  switch (type) {
    case kI8: case kU8: case kBool8: return 1;
    case kI16: case kU16: return 2;
    case kI32: case kU32: case kHex32: case kBool32: return 4;
    case kI64: case kU64: case kHex64: return 8;
    case kPointer: case kSize: return pointer_size;
    default: return 0;
  }
  // clang-format on
}

}  // namespace

uint64_t PlainField::Item(size_t index) const {
  const uint8_t* const item = at + index * size;
  if (size == 8) return Load<uint64_t>(item);
  const uint64_t bits = size == 4 ? Load<uint32_t>(item) : (size == 2 ? Load<uint16_t>(item) : *item);
  if (is_flag) return bits != 0 ? 1 : 0;
  const uint64_t sign = is_signed ? uint64_t{1} << (8 * size - 1) : 0;
  return (bits ^ sign) - sign;
}

PlainFields::PlainFields(const Record& record, const Layout* layout) {
  using enum InType;
  if (layout == nullptr) return;
  Bytes rest = record.payload;
  for (const Property& property : layout->properties) {
    const InType type = property.type;
    const uint8_t size = SizeOfNumber(type, record.pointer_size);
    if (size == 0 || count_ == fields_.size()) return;
    const Extent::From from = property.count.from;
    uint64_t count = from == Extent::From::kLayout ? property.count.fixed : 1;
    if (from == Extent::From::kPrefix || from == Extent::From::kRest) return;
    if (from == Extent::From::kField) {
      const PlainField* const counter = Find(property.count.field);
      count = counter == nullptr || counter->is_array ? 0 : std::min<uint64_t>(counter->Item(0), UINT32_MAX);
    }
    if (count * size > rest.size()) break;
    fields_[count_++] = {&property.name,
                         rest.data(),
                         static_cast<uint32_t>(count),
                         size,
                         type == kI8 || type == kI16 || type == kI32,
                         type == kBool8 || type == kBool32,
                         from != Extent::From::kNowhere};
    rest = rest.subspan(count * size);
  }
  is_all_ = true;
}

const PlainField* PlainFields::Find(std::string_view name) const {
  for (const PlainField& field : std::span(fields_).first(count_)) {
    if (*field.name == name) return &field;
  }
  return nullptr;
}

}  // namespace stallscope::etl
