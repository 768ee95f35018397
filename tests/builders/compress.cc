#include "builders/compress.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "builders/byte_writer.h"

namespace stallscope::builders {
namespace {

struct Match {
  size_t distance = 0;
  size_t length = 0;  // Zero: a literal.
};

// Remembers the last place of each three bytes.
class MatchFinder {
 public:
  explicit MatchFinder(std::string_view plain) : plain_(plain) {}

  Match At(size_t at, size_t max_distance, size_t max_length) {
    if (at + 3 > plain_.size()) return {};
    size_t& last = last_[(static_cast<uint8_t>(plain_[at]) * 961U +
                          static_cast<uint8_t>(plain_[at + 1]) * 31U + static_cast<uint8_t>(plain_[at + 2])) %
                         last_.size()];
    const size_t from = std::exchange(last, at);
    if (from >= at || at - from > max_distance) return {};
    size_t length = 0;
    while (length < max_length && at + length < plain_.size() && plain_[from + length] == plain_[at + length])
      ++length;
    return length < 3 ? Match{} : Match{at - from, length};
  }

 private:
  std::string_view plain_;
  std::vector<size_t> last_ = std::vector<size_t>(8192, SIZE_MAX);
};

// `length` is less 3 already, and `said` is how much the bits before have stated.
void PutLongLength(ByteWriter& out, size_t length, size_t said) {
  if (length - said < 255) {
    out.U8(length - said);
  } else if (length < 65536) {
    out.U8(255).U16(length);
  } else {
    out.U8(255).U16(0).U32(length);
  }
}

// Bits go into 16-bit words, whose places are reserved two ahead of any plain bytes.
class BitWriter {
 public:
  explicit BitWriter(ByteWriter& out) : out_(out), current_(out.size()), next_(current_ + 2) { out.U32(0); }

  void Put(uint32_t value, int count) {
    for (int bit = count - 1; bit >= 0; --bit) {
      if (used_ == 16) {
        current_ = std::exchange(next_, out_.size());
        out_.U16(0);
        used_ = word_ = 0;
      }
      word_ |= ((value >> bit) & 1) << (15 - used_++);
      out_.Patch(current_, word_, 2);
    }
  }

 private:
  ByteWriter& out_;
  size_t current_;
  size_t next_;
  uint32_t word_ = 0;
  uint32_t used_ = 0;
};

}  // namespace

std::string CompressXpress(std::string_view plain) {
  ByteWriter out;
  MatchFinder finder(plain);
  size_t flags_at = 0;
  size_t nibble_at = 0;
  uint32_t flags = 0;
  int used = 0;
  out.U32(0);
  for (size_t at = 0; at < plain.size();) {
    const Match match = finder.At(at, 8192, SIZE_MAX);
    if (match.length == 0) {
      out.U8(static_cast<uint8_t>(plain[at++]));
    } else {
      const size_t length = match.length - 3;
      flags |= 1U << (31 - used);
      at += match.length;
      out.U16((match.distance - 1) << 3 | std::min<size_t>(length, 7));
      if (length >= 7) {
        const size_t nibble = std::min<size_t>(length - 7, 15);
        if (nibble_at == 0) {
          nibble_at = out.size();
          out.U8(nibble);
        } else {
          out.bytes[std::exchange(nibble_at, 0)] |= static_cast<char>(nibble << 4);
        }
        if (nibble == 15) PutLongLength(out, length, 22);
      }
    }
    if (++used < 32) continue;
    out.Patch(std::exchange(flags_at, out.size()), std::exchange(flags, 0), 4);
    out.U32(0);
    used = 0;
  }
  out.Patch(flags_at, flags | (UINT32_MAX >> used), 4);
  return out.bytes;
}

std::string CompressXpressHuffman(std::string_view plain) {
  // One complete code for every block: 8 bits for the first 128 symbols, 9 for the next 128, 10 for matches.
  const auto put_symbol = [](BitWriter& bits, uint32_t symbol) {
    if (symbol < 128) return bits.Put(symbol, 8);
    return symbol < 256 ? bits.Put(256 + (symbol - 128), 9) : bits.Put(768 + (symbol - 256), 10);
  };
  ByteWriter out;
  MatchFinder finder(plain);
  for (size_t at = 0; at < plain.size();) {
    out.Raw(std::string(64, '\x88')).Raw(std::string(64, '\x99')).Raw(std::string(128, '\xAA'));
    BitWriter bits(out);
    for (const size_t end = std::min(plain.size(), at + 65536); at < end;) {
      const Match match = finder.At(at, 65535, end - at);
      if (match.length == 0) {
        put_symbol(bits, static_cast<uint8_t>(plain[at++]));
        continue;
      }
      const int distance_bits = static_cast<int>(std::bit_width(match.distance)) - 1;
      put_symbol(bits, 256 + 16 * distance_bits + std::min<size_t>(match.length - 3, 15));
      if (match.length - 3 >= 15) PutLongLength(out, match.length - 3, 15);
      bits.Put(match.distance, distance_bits);
      at += match.length;
    }
    if (at == plain.size()) put_symbol(bits, 256);
  }
  return out.bytes;
}

std::string CompressLznt1(std::string_view plain) {
  ByteWriter out;
  for (size_t start = 0; start < plain.size(); start += 4096) {
    const std::string_view chunk = plain.substr(start, 4096);
    MatchFinder finder(chunk);
    ByteWriter body;
    size_t flags_at = 0;
    for (size_t at = 0, item = 0; at < chunk.size(); ++item) {
      if (item % 8 == 0) flags_at = body.U8(0).size() - 1;
      int length_bits = 12;
      for (size_t reach = 16; reach < at; reach *= 2) --length_bits;
      const Match match = finder.At(at, at, (size_t{1} << length_bits) + 2);
      if (match.length == 0) {
        body.U8(static_cast<uint8_t>(chunk[at++]));
        continue;
      }
      body.bytes[flags_at] |= static_cast<char>(1 << (item % 8));
      body.U16((match.distance - 1) << length_bits | (match.length - 3));
      at += match.length;
    }
    const bool shrank = body.size() < chunk.size();
    out.U16((shrank ? 0xB000 + body.size() : 0x3000 + chunk.size()) - 1)
        .Raw(shrank ? std::string_view(body) : chunk);
  }
  return out.bytes;
}

}  // namespace stallscope::builders
