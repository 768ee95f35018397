#include "record/linux/private_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "formats/tracedat/journal.h"
#include "record/linux/user.h"

namespace stallscope::record {
namespace {

std::string PartName(const std::filesystem::path& path) { return path.string() + ".stallscope.part"; }

Error CannotWrite(const std::filesystem::path& path) { return SystemError("cannot write " + path.string()); }

bool IsBeingWritten(const std::filesystem::path& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  return file && flock(file.get(), LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

}  // namespace

Result<std::unique_ptr<PrivateFile>> PrivateFile::Create(const std::filesystem::path& path,
                                                         bool replaces_own) {
  struct stat existing{};
  if (lstat(path.c_str(), &existing) == 0 && !S_ISREG(existing.st_mode))
    return Error{fmt::format("cannot write {}: it is a folder, link, pipe or device; name a plain file",
                             path.string())};
  const std::string part = PartName(path);
  if ((!replaces_own && IsBeingWritten(path)) || IsBeingWritten(part))
    return Error{fmt::format("cannot write {}: another recorder is writing it", path.string())};
  unlink(part.c_str());  // Left by one that was killed.
  Descriptor descriptor(open(part.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!descriptor) return CannotWrite(path);
  flock(descriptor.get(), LOCK_EX);
  auto file = std::make_unique<PrivateFile>(path, std::move(descriptor));
  // A file system without owners, such as FAT, refuses; then the file is the mounter's like all others.
  if (const std::optional<User> user = UserBehindRoot();
      user && fchown(file->file_.get(), user->uid, user->gid) != 0 && errno != EPERM)
    return CannotWrite(path);
  return file;
}

PrivateFile::~PrivateFile() {
  if (!has_name_) unlink(PartName(path_).c_str());
}

Status PrivateFile::Write(std::string_view bytes) {
  if (!WriteAll(file_.get(), bytes)) return CannotWrite(path_);
  size_ += bytes.size();
  return Done{};
}

Status PrivateFile::TakeName() {
  if (rename(PartName(path_).c_str(), path_.c_str()) != 0) return CannotWrite(path_);
  has_name_ = true;
  return Done{};
}

void PrivateFile::Remove() { unlink(path_.c_str()); }

Result<Saved> SaveAsTraceDat(const std::vector<Bytes>& journal, const std::filesystem::path& path,
                             bool replaces_own) {
  const Result<tracedat::Journal> entries = tracedat::SplitJournal(journal);
  if (!entries) return entries.error();
  const Result<std::unique_ptr<PrivateFile>> created = PrivateFile::Create(path, replaces_own);
  if (!created) return created.error();
  PrivateFile& file = **created;
  Status status =
      tracedat::WriteTraceDat(*entries, [&](std::string_view bytes) { return file.Write(bytes); });
  // It may replace its journal, which must not go before this is safe.
  if (status && fdatasync(file.descriptor().get()) != 0) status = CannotWrite(path);
  if (status) status = file.TakeName();
  if (!status) return status.error();
  return Saved{path, file.size()};
}

}  // namespace stallscope::record
