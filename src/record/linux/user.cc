#include "record/linux/user.h"

#include <grp.h>
#include <pwd.h>
#include <sys/fsuid.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <map>

#include "base/text.h"
#include "record/file_names.h"
#include "record/linux/posix.h"
#include "record/recorder.h"

namespace stallscope::record {
namespace {

// Gives those that held before.
User ExchangeFileRights(const User& user) {
  const int error = errno;
  User before{.groups = std::vector<gid_t>(getgroups(0, nullptr))};
  before.groups.resize(getgroups(static_cast<int>(before.groups.size()), before.groups.data()));
  syscall(SYS_setgroups, user.groups.size(),
          user.groups.data());  // The C library's would change all threads.
  before.gid = setfsgid(user.gid);
  before.uid = setfsuid(user.uid);
  errno = error;
  return before;
}

}  // namespace

UsersFileRights::UsersFileRights() {
  if (const std::optional<User> user = UserBehindRoot()) before_ = ExchangeFileRights(*user);
}

UsersFileRights::~UsersFileRights() {
  if (before_) ExchangeFileRights(*before_);
}

User UserOf(uid_t uid) {
  passwd account{};
  passwd* found = nullptr;
  std::vector<char> storage(1 << 16);
  getpwuid_r(uid, &account, storage.data(), storage.size(), &found);
  if (found == nullptr) return {uid, uid, {}, std::to_string(uid), "/", "/bin/sh"};
  User user{uid,
            account.pw_gid,
            std::vector<gid_t>(NGROUPS_MAX),
            account.pw_name,
            account.pw_dir,
            account.pw_shell};
  int count = NGROUPS_MAX;
  getgrouplist(account.pw_name, account.pw_gid, user.groups.data(), &count);
  user.groups.resize(count);
  return user;
}

std::optional<User> UserBehindRoot() {
  const std::optional<uid_t> uid = ElevatedFrom();
  if (!uid) return std::nullopt;
  User user = UserOf(*uid);
  if (const char* gid = std::getenv("SUDO_GID")) user.gid = ParseNumber<gid_t>(gid).value_or(user.gid);
  return user;
}

uid_t OwnerOfRecordings() { return ElevatedFrom().value_or(geteuid()); }

std::string NameOfUser() { return UserOf(OwnerOfRecordings()).name; }

std::vector<RunningProcess> ListProcesses() {
  std::vector<RunningProcess> processes;
  std::map<uid_t, std::string> user_names;
  for (const int32_t pid : NumbersIn("/proc")) {
    struct stat folder{};
    const std::string command_line = CommandLineOf(pid);  // Kernel threads and zombies have none.
    if (pid == getpid() || command_line.empty() || stat(ProcFolder(pid).c_str(), &folder) != 0) continue;
    if (!user_names.contains(folder.st_uid)) user_names[folder.st_uid] = UserOf(folder.st_uid).name;
    processes.push_back({pid, std::string(Trim(ReadText(ProcFolder(pid) / "comm"))),
                         user_names[folder.st_uid], command_line});
  }
  return processes;
}

}  // namespace stallscope::record
