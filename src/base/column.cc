#include "base/column.h"

#include <sys/mman.h>

#include <cstdint>
#include <new>

namespace stallscope {

void* ResizeColumnBlock(void* block, size_t bytes) {
  void* const resized = std::realloc(block, bytes);
  if (resized == nullptr) throw std::bad_alloc();
  constexpr size_t kWorthHugePages = size_t{4} << 20;
  if (bytes >= kWorthHugePages) {
    const size_t into_page = reinterpret_cast<uintptr_t>(resized) % 4096;
    madvise(static_cast<char*>(resized) - into_page, bytes + into_page, MADV_HUGEPAGE);
  }
  return resized;
}

}  // namespace stallscope
