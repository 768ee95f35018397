#include "base/column.h"

#include <new>

#include "base/system.h"

namespace stallscope {

void AdviseOnBlock(void* block, size_t bytes) {
  constexpr size_t kWorthHugePages = size_t{2} << 20;
  if (bytes >= kWorthHugePages) PreferHugePages(block, bytes);
}

void* ResizeColumnBlock(void* block, size_t bytes) {
  void* const resized = std::realloc(block, bytes);
  if (resized == nullptr) throw std::bad_alloc();
  AdviseOnBlock(resized, bytes);
  return resized;
}

}  // namespace stallscope
