// The kernel's description of one event type: the text of tracefs's events/SYSTEM/NAME/format.
#pragma once

#include <string_view>
#include <vector>

#include "base/bytes.h"

namespace stallscope::tracedat {

struct FieldFormat {
  enum class Shape : uint8_t {
    kScalar,
    kArray,     // In place. With size 0 it runs to the end of the record.
    kLocated,   // __data_loc: a word that gives offset and length.
    kRelative,  // __rel_loc: the same, counted from after the word.
  };

  std::string_view name;
  std::string_view type;
  uint32_t offset = 0;
  uint32_t size = 0;
  uint32_t item_size = 1;  // Of an array, where its declaration tells.
  Shape shape = Shape::kScalar;
  bool is_signed = false;

  bool exists() const { return !name.empty(); }
};

struct EventFormat {
  std::string_view system;
  std::string_view name;
  uint16_t id = 0;
  std::vector<FieldFormat> fields;
  std::string_view print_format;

  // A field that does not exist reads as zero or as nothing.
  const FieldFormat& Find(std::string_view field) const;
};

// The result points into `system` and `text`. Lines that make no sense are left out.
EventFormat ParseEventFormat(std::string_view system, std::string_view text);

// One record's bytes. A field that lies outside them reads as zero or as nothing.
struct Payload {
  static constexpr size_t kCommonSize = 8;  // The page walker gives no record shorter than this.

  Bytes bytes;
  bool big_endian = false;

  uint16_t type() const { return Load<uint16_t>(bytes.data(), big_endian); }
  uint8_t flags() const { return bytes[2]; }  // As struct trace_entry has had it since Linux 2.6.30.

  int64_t Int(const FieldFormat& field) const {
    if (size_t{field.offset} + field.size > bytes.size()) [[unlikely]] {
      return 0;
    }
    const uint8_t* at = bytes.data() + field.offset;
    if (field.size == 4) return Widen<int32_t>(at, field.is_signed);
    if (field.size == 8) return Load<int64_t>(at, big_endian);
    if (field.size == 1) return Widen<int8_t>(at, field.is_signed);
    return field.size == 2 ? Widen<int16_t>(at, field.is_signed) : 0;
  }
  // The content of an array, wherever it lies.
  Bytes Content(const FieldFormat& field) const;
  // Nothing for a pointer, whose text is not in the record.
  std::string_view Text(const FieldFormat& field) const { return TextUpToZero(Content(field)); }

 private:
  template <typename Signed>
  int64_t Widen(const uint8_t* at, bool is_signed) const {
    const auto value = Load<Signed>(at, big_endian);
    return is_signed ? int64_t{value} : int64_t{static_cast<std::make_unsigned_t<Signed>>(value)};
  }
};

}  // namespace stallscope::tracedat
