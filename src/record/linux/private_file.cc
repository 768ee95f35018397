#include "record/linux/private_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "formats/tracedat/journal.h"
#include "record/file_names.h"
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

Result<std::unique_ptr<PrivateFile>> PrivateFile::CreateOutput(const Options& options) {
  Result<std::unique_ptr<PrivateFile>> file = Create(options.output, options.force);
  if (!file || options.force) return file;
  const UsersFileRights rights;
  if (const Status free = CheckOutput(options.output); !free) return free.error();
  return file;
}

Result<std::unique_ptr<PrivateFile>> PrivateFile::Create(const std::filesystem::path& path, bool force,
                                                         const PrivateFile* journal) {
  const UsersFileRights rights;
  struct stat existing{};
  if (lstat(path.c_str(), &existing) == 0 && !S_ISREG(existing.st_mode))
    return Error{fmt::format("cannot write {}: it is a folder, link, pipe or device; name a plain file",
                             path.string())};
  const std::string part = PartName(path);
  if ((journal == nullptr && IsBeingWritten(path)) || IsBeingWritten(part))
    return Error{fmt::format("cannot write {}: another recorder is writing it", path.string())};
  unlink(part.c_str());  // Left by one that was killed.
  Descriptor descriptor(open(part.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!descriptor) return CannotWrite(path);
  flock(descriptor.get(), LOCK_EX);
  auto file = std::make_unique<PrivateFile>(path, std::move(descriptor));
  file->force_ = force;
  file->journal_ = journal;
  return file;
}

PrivateFile::~PrivateFile() {
  if (has_name_) return;
  const UsersFileRights rights;
  unlink(PartName(path_).c_str());
}

Status PrivateFile::Write(std::string_view bytes) {
  if (!WriteAll(file_.get(), bytes)) return CannotWrite(path_);
  size_ += bytes.size();
  return Done{};
}

Status PrivateFile::TakeName() {
  const UsersFileRights rights;
  const std::filesystem::path name =
      journal_ != nullptr && journal_->IsAtItsName() ? path_ : MakeRoomAt(path_, force_);
  if (rename(PartName(path_).c_str(), name.c_str()) != 0) return CannotWrite(name);
  path_ = name;
  has_name_ = true;
  return Done{};
}

bool PrivateFile::IsAtItsName() const {
  struct stat named{};
  struct stat own{};
  return lstat(path_.c_str(), &named) == 0 && fstat(file_.get(), &own) == 0 && named.st_dev == own.st_dev &&
         named.st_ino == own.st_ino;
}

void PrivateFile::Remove() {
  const UsersFileRights rights;
  if (IsAtItsName()) unlink(path_.c_str());
}

Result<Saved> SaveAsTraceDat(const std::vector<Bytes>& journal, const std::filesystem::path& path, bool force,
                             const PrivateFile* journal_file) {
  const Result<tracedat::Journal> entries = tracedat::SplitJournal(journal);
  if (!entries) return entries.error();
  const Result<std::unique_ptr<PrivateFile>> created = PrivateFile::Create(path, force, journal_file);
  if (!created) return created.error();
  PrivateFile& file = **created;
  Status status =
      tracedat::WriteTraceDat(*entries, [&](std::string_view bytes) { return file.Write(bytes); });
  // It may replace its journal, which must not go before this is safe.
  if (status && fdatasync(file.descriptor().get()) != 0) status = CannotWrite(path);
  if (status) status = file.TakeName();
  if (!status) return status.error();
  return Saved{file.path(), file.size()};
}

}  // namespace stallscope::record
