// Whom a recording is for. Under sudo that is not who the recorder runs as.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

namespace stallscope::record {

struct User {
  uid_t uid = 0;
  gid_t gid = 0;
  std::vector<gid_t> groups;
  std::string name;
  std::string home;
  std::string shell;
};

// One without an account goes by its number.
User UserOf(uid_t uid);
// Nothing unless this process is root through sudo or pkexec.
std::optional<User> UserBehindRoot();
uid_t OwnerOfRecordings();

// While it lives, this thread reaches files with the rights of UserBehindRoot, if there is one.
class UsersFileRights {
 public:
  UsersFileRights();
  UsersFileRights(const UsersFileRights&) = delete;
  ~UsersFileRights();

 private:
  std::optional<User> before_;
};

}  // namespace stallscope::record
