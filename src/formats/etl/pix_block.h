// The blocks in which WinPixEventRuntime gathers a thread's begin, end and marker calls, in both of
// its encodings (PIXEventsCommon.h and PIXEventsLegacy.h).
#pragma once

#include <string>
#include <vector>

#include "base/bytes.h"

namespace stallscope::etl {

struct PixEntry {
  enum class Kind : uint8_t { kEnd, kBegin, kMarker };

  Kind kind = Kind::kEnd;
  int64_t ticks = 0;  // Of the performance counter.
  std::string text;
  bool on_gpu_context = false;
};

struct PixBlock {
  int32_t pid = 0;
  int32_t tid = 0;
  std::vector<PixEntry> entries;
  bool damaged = false;  // `entries` has those before the damage.
};

PixBlock ParsePixBlock(Bytes block, size_t pointer_size);

}  // namespace stallscope::etl
