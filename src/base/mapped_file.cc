#include "base/mapped_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace stallscope {
namespace {

Error LastSystemError() { return {std::generic_category().message(errno)}; }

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
  return std::shared_ptr<const MappedFile>(new MappedFile(address, size));
}

MappedFile::~MappedFile() { munmap(address_, size_); }

}  // namespace stallscope
