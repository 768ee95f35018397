#pragma once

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

}  // namespace stallscope::tracedat
