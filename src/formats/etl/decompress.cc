#include "formats/etl/decompress.h"

#include <vector>

namespace stallscope::etl {
namespace {

class Output {
 public:
  explicit Output(std::span<uint8_t> out) : start_(out.data()), at_(start_), end_(start_ + out.size()) {}

  size_t size() const { return at_ - start_; }
  size_t room() const { return end_ - at_; }
  void Put(uint8_t byte) { *at_++ = byte; }
  void Put(Bytes bytes) { at_ = std::copy_n(bytes.begin(), std::min(bytes.size(), room()), at_); }

  // Repeats earlier output. The two ranges may overlap, which is how runs are written.
  bool Repeat(size_t distance, size_t length) {
    if (distance > size()) return false;
    length = std::min(length, room());
    const uint8_t* from = at_ - distance;
    if (distance >= 8 && length + 8 <= room()) {
      for (size_t i = 0; i < length; i += 8) std::memcpy(at_ + i, from + i, 8);
    } else {
      for (size_t i = 0; i < length; ++i) at_[i] = from[i];
    }
    at_ += length;
    return true;
  }

 private:
  uint8_t* start_;
  uint8_t* at_;
  uint8_t* end_;
};

// A match's length past what its first bits can say: a byte, or else the whole in 16 or 32 bits.
size_t ReadLongLength(ByteReader& reader, size_t so_far) {
  const uint8_t byte = reader.U8();
  if (byte < 255) return so_far + byte;
  const uint16_t whole = reader.U16();
  return whole != 0 ? whole : reader.U32();
}

class HuffmanBlock {
 public:
  // Reads the code lengths and builds a table from any 15 bits to their symbol.
  bool Start(ByteReader& reader) {
    lengths_ = reader.Take(256);
    if (lengths_.empty()) return false;
    size_t filled = 0;
    for (int length = 1; length <= kLongestCode; ++length) {
      const size_t entries = size_t{1} << (kLongestCode - length);
      for (uint16_t symbol = 0; symbol < 512; ++symbol) {
        if (LengthOf(symbol) != length) continue;
        if (filled + entries > table_.size()) return false;
        std::fill_n(&table_[filled], entries, symbol);
        filled += entries;
      }
    }
    bits_ = uint32_t{reader.U16()} << 16;
    bits_ |= reader.U16();
    spare_bits_ = 16;
    return filled == table_.size();
  }

  uint16_t Symbol(ByteReader& reader) {
    const uint16_t symbol = table_[bits_ >> (32 - kLongestCode)];
    Bits(reader, LengthOf(symbol));
    return symbol;
  }

  uint32_t Bits(ByteReader& reader, int count) {
    const uint32_t value = count == 0 ? 0 : bits_ >> (32 - count);
    bits_ <<= count;
    spare_bits_ -= count;
    if (spare_bits_ < 0) {
      bits_ |= uint32_t{reader.U16()} << -spare_bits_;
      spare_bits_ += 16;
    }
    return value;
  }

 private:
  static constexpr int kLongestCode = 15;
  int LengthOf(uint16_t symbol) const { return (lengths_[symbol / 2] >> (symbol % 2 * 4)) & 15; }

  Bytes lengths_;
  std::vector<uint16_t> table_ = std::vector<uint16_t>(size_t{1} << kLongestCode);
  uint32_t bits_ = 0;
  int spare_bits_ = 0;
};

bool ExpandLznt1Chunk(Bytes chunk, Output& output) {
  ByteReader reader(chunk);
  const size_t start = output.size();
  while (reader.remaining() > 0) {
    const uint8_t flags = reader.U8();
    for (int bit = 0; bit < 8 && reader.remaining() > 0; ++bit) {
      if (((flags >> bit) & 1) == 0) {
        output.Put(reader.Take(1));
        continue;
      }
      const size_t written = output.size() - start;
      const uint16_t match = reader.U16();
      if (written == 0 || !reader.ok()) return false;
      // The further into the chunk, the more of the 16 bits go to the distance.
      const int length_bits = 16 - std::clamp(static_cast<int>(std::bit_width(written - 1)), 4, 12);
      if (!output.Repeat((match >> length_bits) + 1, (match & ((1 << length_bits) - 1)) + 3)) return false;
    }
  }
  return true;
}

}  // namespace

size_t DecompressXpress(Bytes in, std::span<uint8_t> out) {
  ByteReader reader(in);
  Output output(out);
  uint32_t flags = 0;
  int flags_left = 0;
  int saved_nibble = -1;
  while (output.room() > 0) {
    if (flags_left == 0) {
      flags = reader.U32();
      flags_left = 32;
    }
    if (reader.remaining() == 0) break;
    if (((flags >> --flags_left) & 1) == 0) {
      output.Put(reader.U8());
      continue;
    }
    const uint16_t match = reader.U16();
    size_t length = match & 7;
    if (length == 7) {
      if (saved_nibble < 0) {
        const uint8_t pair = reader.U8();
        length += pair & 15;
        saved_nibble = pair >> 4;
      } else {
        length += saved_nibble;
        saved_nibble = -1;
      }
      if (length == 7 + 15) length = ReadLongLength(reader, length);
    }
    if (!reader.ok() || !output.Repeat((match >> 3) + 1, length + 3)) break;
  }
  return output.size();
}

size_t DecompressXpressHuffman(Bytes in, std::span<uint8_t> out) {
  constexpr size_t kBlockSize = 65536;
  ByteReader reader(in);
  Output output(out);
  HuffmanBlock block;
  while (output.room() > 0 && block.Start(reader)) {
    for (const size_t block_end = output.size() + kBlockSize;
         output.size() < block_end && output.room() > 0;) {
      if (!reader.ok()) return output.size();
      const uint16_t symbol = block.Symbol(reader);
      if (symbol < 256) {
        output.Put(static_cast<uint8_t>(symbol));
        continue;
      }
      size_t length = symbol & 15;
      if (length == 15) length = ReadLongLength(reader, length);
      if (!reader.ok()) return output.size();
      const int distance_bits = (symbol >> 4) & 15;
      const size_t distance = (size_t{1} << distance_bits) + block.Bits(reader, distance_bits);
      if (!output.Repeat(distance, length + 3)) return output.size();
    }
  }
  return output.size();
}

size_t DecompressLznt1(Bytes in, std::span<uint8_t> out) {
  ByteReader reader(in);
  Output output(out);
  for (uint16_t header = reader.U16(); header != 0 && output.room() > 0; header = reader.U16()) {
    const Bytes chunk = reader.Take(std::min<size_t>((header & 0xFFF) + 1, reader.remaining()));
    if ((header & 0x8000) == 0) {
      output.Put(chunk);
    } else if (!ExpandLznt1Chunk(chunk, output)) {
      break;
    }
  }
  return output.size();
}

}  // namespace stallscope::etl
