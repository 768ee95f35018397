// For a walk through a file's records, which are read once.
#pragma once

#ifdef _MSC_VER
#include <xmmintrin.h>
#endif

#include "base/bytes.h"

namespace stallscope {

// Asks for as many bytes as this record has, some way ahead. They pass by the outer caches, which then keep
// the import's own tables. An address past the file's end does no harm.
inline void ReadAhead(const uint8_t* record, size_t size) {
  constexpr size_t kLine = 64;
  const auto ask = [&](size_t offset) {
    const auto* const address = reinterpret_cast<const char*>(  // NOLINT(performance-no-int-to-ptr)
        reinterpret_cast<uintptr_t>(record) + kPrefetchDistance + offset);
#ifdef _MSC_VER
    _mm_prefetch(address, _MM_HINT_NTA);
#else
    __builtin_prefetch(address, 0, 0);
#endif
  };
  ask(0);
  ask(kLine);
  for (size_t offset = 2 * kLine; offset < size; offset += kLine) ask(offset);
}

}  // namespace stallscope
