#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/bytes.h"

namespace stallscope::tracedat {

enum class Compression : uint8_t { kNone, kZstd, kZlib };

// Part of the file, as stored.
struct Stored {
  Bytes bytes;
  Compression compression = Compression::kNone;
  uint32_t plain_size = 0;  // As the file states it, if compressed.
};

// The plain bytes: those of the file itself, or of `scratch`. Damage gives fewer than `plain_size`.
Bytes Expand(const Stored& stored, std::vector<uint8_t>& scratch);

// Compressed data starts with its stored and plain sizes. Nothing if it is cut, or expands past `limit`.
std::optional<Stored> TakeCompressed(ByteReader& reader, Compression compression, uint32_t limit);
// With zstd, and with those two sizes in front.
std::string Compress(std::string_view plain);

}  // namespace stallscope::tracedat
