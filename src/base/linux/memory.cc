#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <memory>
#include <system_error>

#include "base/system.h"

namespace stallscope {
namespace {

void Advise(const void* start, size_t bytes, int advice) {
  const size_t into_page = reinterpret_cast<uintptr_t>(start) % sysconf(_SC_PAGESIZE);
  madvise(static_cast<char*>(const_cast<void*>(start)) - into_page, bytes + into_page, advice);
}

}  // namespace

Result<Bytes> MapIntoMemory(int descriptor) {
  struct stat status{};
  if (fstat(descriptor, &status) != 0) return Error{std::generic_category().message(errno)};
  if (S_ISDIR(status.st_mode)) return Error{kIsFolder};
  if (!S_ISREG(status.st_mode)) return Error{kIsNoPlainFile};
  if (status.st_size == 0) return Error{kIsEmptyFile};
  const auto size = static_cast<size_t>(status.st_size);
  const void* const address = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  if (address == MAP_FAILED) return Error{std::generic_category().message(errno)};
  return Bytes(static_cast<const uint8_t*>(address), size);
}

void Unmap(Bytes mapping) { munmap(const_cast<uint8_t*>(mapping.data()), mapping.size()); }

void DropMappedPages(Bytes part) { Advise(part.data(), part.size(), MADV_DONTNEED); }

void PreferHugePages(void* block, size_t bytes) { Advise(block, bytes, MADV_HUGEPAGE); }

void DiscardPages(void* start, size_t bytes) {
  const size_t page = sysconf(_SC_PAGESIZE);
  if (std::align(page, page, start, bytes) != nullptr) madvise(start, bytes / page * page, MADV_DONTNEED);
}

void PreparePages(uintptr_t start, size_t bytes) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  Advise(reinterpret_cast<const void*>(start), bytes, MADV_POPULATE_WRITE);
}

}  // namespace stallscope
