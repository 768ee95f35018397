#include <fcntl.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "base/replace_file.h"
#include "base/system.h"

namespace stallscope {
namespace {

Result<OwnedFile> Own(std::FILE* file) {
  if (file == nullptr) return Error{std::generic_category().message(errno)};
  return OwnedFile(file, std::fclose);
}

// For a file of this group. The umask takes its part later.
mode_t ModeAllowedBy(const std::vector<std::string>& sources, gid_t group) {
  constexpr mode_t kAllRead = S_IRGRP | S_IROTH;
  mode_t mode = sources.empty() ? 0600 : 0666;
  for (const std::string& source : sources) {
    const char* name = source == "-" ? "/dev/stdin" : source.c_str();
    struct stat status{};
    // With an access list, the group's bits do not tell who may read.
    if (stat(name, &status) != 0 || !S_ISREG(status.st_mode) ||
        getxattr(name, "system.posix_acl_access", nullptr, 0) > 0)
      return 0600;
    if ((status.st_mode & kAllRead) != kAllRead)
      mode &= (status.st_mode & S_IRGRP) != 0 && status.st_gid == group ? 0660 : 0600;
  }
  return mode;
}

}  // namespace

Status CreateEmptyFile(const std::string& name, const std::vector<std::string>& sources) {
  struct stat folder{};
  stat((std::filesystem::path(name).parent_path() / ".").c_str(), &folder);
  const gid_t group = (folder.st_mode & S_ISGID) != 0 ? folder.st_gid : getegid();
  const int file = open(name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, ModeAllowedBy(sources, group));
  if (file < 0) return Error{std::generic_category().message(errno)};
  close(file);
  return Done{};
}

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
