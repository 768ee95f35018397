#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <system_error>

#include "base/system.h"

namespace stallscope {
namespace {

Result<OwnedFile> Own(std::FILE* file) {
  if (file == nullptr) return Error{std::generic_category().message(errno)};
  return OwnedFile(file, std::fclose);
}

}  // namespace

bool IsPipe(std::FILE* stream) {
  struct stat status{};
  return fstat(fileno(stream), &status) == 0 && S_ISFIFO(status.st_mode);
}

Result<OwnedFile> OpenToMap(const std::string& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  return Own(descriptor < 0 ? nullptr : fdopen(descriptor, "r"));
}

Result<OwnedFile> OpenTemporaryFile() { return Own(std::tmpfile()); }

std::filesystem::path AbsolutePath(const std::filesystem::path& path) {
  std::error_code ignored;
  return std::filesystem::absolute(path, ignored);
}

std::vector<std::string> ExpandWildcards(const std::vector<std::string>& names) { return names; }

}  // namespace stallscope
