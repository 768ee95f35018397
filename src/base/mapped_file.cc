#include "base/mapped_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <map>
#include <mutex>
#include <system_error>

#include "base/pages.h"

namespace stallscope {
namespace {

Error LastSystemError() { return {std::generic_category().message(errno)}; }

// Only a file's pages come back after they were dropped.
struct LiveMappings {
  std::mutex mutex;
  std::map<uintptr_t, uintptr_t> start_by_end;
};

LiveMappings& Mappings() {
  static auto* const mappings = new LiveMappings;  // Outlives any file that a static holds.
  return *mappings;
}

}  // namespace

Result<std::shared_ptr<const MappedFile>> MappedFile::Open(const std::string& path) {
  // Without O_NONBLOCK, opening a pipe that has no writer would hang.
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) return LastSystemError();
  auto mapped = MapDescriptor(descriptor);
  close(descriptor);
  return mapped;
}

Result<std::shared_ptr<const MappedFile>> MappedFile::Map(std::FILE* file) {
  if (std::fflush(file) != 0) return LastSystemError();
  return MapDescriptor(fileno(file));
}

Result<std::shared_ptr<const MappedFile>> MappedFile::MapDescriptor(int descriptor) {
  struct stat status{};
  if (fstat(descriptor, &status) != 0) return LastSystemError();
  if (S_ISDIR(status.st_mode)) return Error{"it is a folder, not a file"};
  if (!S_ISREG(status.st_mode)) return Error{"it is a pipe or a device; save the trace to a file first"};
  if (status.st_size == 0) return Error{"the file is empty"};
  const auto size = static_cast<size_t>(status.st_size);
  void* const address = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  if (address == MAP_FAILED) return LastSystemError();
  const std::lock_guard lock(Mappings().mutex);
  Mappings().start_by_end[reinterpret_cast<uintptr_t>(address) + size] = reinterpret_cast<uintptr_t>(address);
  return std::shared_ptr<const MappedFile>(new MappedFile(address, size));
}

MappedFile::~MappedFile() {
  const std::lock_guard lock(Mappings().mutex);
  Mappings().start_by_end.erase(reinterpret_cast<uintptr_t>(address_) + size_);
  munmap(address_, size_);
}

void ForgetPages(Bytes bytes) {
  const auto start = reinterpret_cast<uintptr_t>(bytes.data());
  const std::lock_guard lock(Mappings().mutex);
  const auto mapping = Mappings().start_by_end.lower_bound(start + bytes.size());
  if (bytes.empty() || mapping == Mappings().start_by_end.end() || mapping->second > start) return;
  const size_t into_page = start % sysconf(_SC_PAGESIZE);
  madvise(const_cast<uint8_t*>(bytes.data()) - into_page, bytes.size() + into_page, MADV_DONTNEED);
}

}  // namespace stallscope
