#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <string>
#include <string_view>

namespace stallscope::builders {

class ByteWriter {
 public:
  ByteWriter() = default;
  explicit ByteWriter(bool big_endian) : big_endian_(big_endian) {}

  ByteWriter& Int(uint64_t value, size_t size) {
    std::array<char, 8> all{};
    for (size_t i = 0; i < 8; ++i) all[big_endian_ ? 7 - i : i] = static_cast<char>(value >> (8 * i));
    bytes.append(all.data() + (big_endian_ ? 8 - size : 0), size);
    return *this;
  }
  ByteWriter& U8(uint64_t value) { return Int(value, 1); }
  ByteWriter& U16(uint64_t value) { return Int(value, 2); }
  ByteWriter& U32(uint64_t value) { return Int(value, 4); }
  ByteWriter& U64(uint64_t value) { return Int(value, 8); }
  ByteWriter& F32(float value) { return U32(std::bit_cast<uint32_t>(value)); }
  ByteWriter& F64(double value) { return U64(std::bit_cast<uint64_t>(value)); }
  ByteWriter& Raw(std::string_view more) { return bytes += more, *this; }
  ByteWriter& Zeros(size_t count) { return bytes.append(count, '\0'), *this; }
  ByteWriter& AlignTo(size_t size) { return Zeros((size - bytes.size() % size) % size); }
  ByteWriter& Text(std::string_view text) { return Raw(text).U8(0); }
  ByteWriter& Wide(std::u16string_view text) {
    for (const char16_t unit : text) U16(unit);
    return U16(0);
  }
  // Each byte becomes one unit, so this is for ASCII.
  ByteWriter& Wide(std::string_view text) { return Wide(std::u16string(text.begin(), text.end())); }
  ByteWriter& Guid(std::string_view text) {
    const auto part = [&](size_t at, size_t digits) {
      return std::stoull(std::string(text.substr(at, digits)), nullptr, 16);
    };
    U32(part(0, 8)).U16(part(9, 4)).U16(part(14, 4));
    for (const size_t at : {19, 21, 24, 26, 28, 30, 32, 34}) U8(part(at, 2));
    return *this;
  }
  void Patch(size_t offset, uint64_t value, size_t size) {
    bytes.replace(offset, size, ByteWriter(big_endian_).Int(value, size).bytes);
  }

  size_t size() const { return bytes.size(); }
  operator std::string_view() const { return bytes; }

  std::string bytes;

 private:
  bool big_endian_ = false;
};

}  // namespace stallscope::builders
