// Checked reading of binary layouts. A read past the end gives zero and marks the reader as failed,
// so a parser reads a whole structure and asks ok() once.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>

namespace stallscope {

static_assert(std::endian::native == std::endian::little, "Stallscope runs on little-endian machines");

using Bytes = std::span<const uint8_t>;

inline std::string_view AsText(Bytes bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}
inline Bytes AsBytes(std::string_view text) {
  return {reinterpret_cast<const uint8_t*>(text.data()), text.size()};
}

// As much of [offset, offset + size) as exists.
inline Bytes Slice(Bytes bytes, uint64_t offset, uint64_t size = UINT64_MAX) {
  if (offset > bytes.size()) return {};
  return bytes.subspan(offset, std::min<uint64_t>(size, bytes.size() - offset));
}

// The text before the first zero byte.
inline std::string_view TextUpToZero(Bytes bytes) {
  const std::string_view text = AsText(bytes);
  return text.substr(0, text.find('\0'));
}

// Unchecked: for hot loops that have checked the record's size once.
template <typename T>
T Load(const uint8_t* at) {
  T value;
  std::memcpy(&value, at, sizeof value);
  return value;
}

template <typename T>
T Load(const uint8_t* at, bool big_endian) {
  if (!big_endian) [[likely]] {
    return Load<T>(at);
  }
  std::array<uint8_t, sizeof(T)> reversed;
  std::reverse_copy(at, at + sizeof(T), reversed.begin());
  return Load<T>(reversed.data());
}

template <typename T>
void Append(std::string& bytes, T value) {
  static_assert(std::is_trivially_copyable_v<T>);
  bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
}
// With its size in front.
template <typename Size>
std::string Sized(std::string_view content) {
  std::string bytes;
  Append(bytes, static_cast<Size>(content.size()));
  return bytes.append(content);
}
// Up to its first zero, and a zero.
inline void AppendText(std::string& bytes, std::string_view text) {
  bytes.append(text.substr(0, text.find('\0'))).push_back('\0');
}

// Asks for memory that a scan will reach soon. The processor's own guess stops at each page's end.
inline constexpr size_t kPrefetchDistance = 1024;
inline void Prefetch([[maybe_unused]] const void* address) {
#if defined(__GNUC__)
  __builtin_prefetch(address);
  asm volatile("");  // Or g++ takes a caller that only prefetches for one with no effect, and drops it.
#endif
}

class ByteReader {
 public:
  explicit ByteReader(Bytes bytes, bool big_endian = false) : bytes_(bytes), big_endian_(big_endian) {}

  bool ok() const { return ok_; }
  size_t position() const { return position_; }
  size_t remaining() const { return bytes_.size() - position_; }
  Bytes rest() const { return bytes_.subspan(position_); }

  Bytes Take(uint64_t size) {
    if (size > remaining()) return Fail();
    position_ += size;
    return bytes_.subspan(position_ - size, size);
  }
  void Skip(uint64_t size) { Take(size); }

  template <typename T>
  T Read() {
    const Bytes bytes = Take(sizeof(T));
    return bytes.empty() ? T{} : Load<T>(bytes.data(), big_endian_);
  }
  uint8_t U8() { return Read<uint8_t>(); }
  uint16_t U16() { return Read<uint16_t>(); }
  uint32_t U32() { return Read<uint32_t>(); }
  uint64_t U64() { return Read<uint64_t>(); }
  int32_t I32() { return Read<int32_t>(); }
  int64_t I64() { return Read<int64_t>(); }
  uint64_t Word(size_t size) { return size == 8 ? U64() : U32(); }

  // Text up to a zero, which is consumed. The end of the data also ends the text.
  std::string_view Text() {
    if (remaining() == 0) return AsText(Fail());
    const std::string_view text = TextUpToZero(rest());
    position_ += std::min(text.size() + 1, remaining());
    return text;
  }
  // The same for UTF-16; gives the units as bytes.
  Bytes WideText() {
    if (remaining() < 2) return Fail();
    const Bytes all = rest();
    size_t size = 0;
    while (size + 2 <= all.size() && Load<uint16_t>(all.data() + size) != 0) size += 2;
    position_ += std::min(size + 2, remaining());
    return all.first(size);
  }

 private:
  Bytes Fail() {
    ok_ = false;
    position_ = bytes_.size();
    return {};
  }

  Bytes bytes_;
  size_t position_ = 0;
  bool big_endian_;
  bool ok_ = true;
};

}  // namespace stallscope
