#include "base/mapped_file.h"

#include <cerrno>
#include <map>
#include <mutex>
#include <system_error>

#include "base/pages.h"
#include "base/system.h"

namespace stallscope {
namespace {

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
  const Result<OwnedFile> file = OpenToMap(path);
  if (!file) return file.error();
  return MapDescriptor(fileno(file->get()));
}

Result<std::shared_ptr<const MappedFile>> MappedFile::Map(std::FILE* file) {
  if (std::fflush(file) != 0) return Error{std::generic_category().message(errno)};
  return MapDescriptor(fileno(file));
}

Result<std::shared_ptr<const MappedFile>> MappedFile::MapDescriptor(int descriptor) {
  const Result<Bytes> mapping = MapIntoMemory(descriptor);
  if (!mapping) return mapping.error();
  void* const address = const_cast<uint8_t*>(mapping->data());
  const size_t size = mapping->size();
  const std::lock_guard lock(Mappings().mutex);
  Mappings().start_by_end[reinterpret_cast<uintptr_t>(address) + size] = reinterpret_cast<uintptr_t>(address);
  return std::shared_ptr<const MappedFile>(new MappedFile(address, size));
}

MappedFile::~MappedFile() {
  const std::lock_guard lock(Mappings().mutex);
  Mappings().start_by_end.erase(reinterpret_cast<uintptr_t>(address_) + size_);
  Unmap(bytes());
}

void ForgetPages(Bytes bytes) {
  const auto start = reinterpret_cast<uintptr_t>(bytes.data());
  const std::lock_guard lock(Mappings().mutex);
  const auto mapping = Mappings().start_by_end.lower_bound(start + bytes.size());
  if (bytes.empty() || mapping == Mappings().start_by_end.end() || mapping->second > start) return;
  DropMappedPages(bytes);
}

}  // namespace stallscope
