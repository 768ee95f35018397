// A program that the recorder starts.
#pragma once

#include <functional>
#include <map>

#include "record/linux/posix.h"
#include "record/linux/user.h"

namespace stallscope::record {

struct Launch {
  std::vector<std::string> words;
  std::map<std::string, std::string> environment;  // On top of ours.
  std::optional<User> user;
  int output = -1;  // These replace its standard output and standard error.
  int errors = -1;
  std::function<void(int32_t pid)> before_exec;  // Called in this process, while the child waits.
};

class Child {
 public:
  static Result<Child> Start(Launch launch);

  int32_t pid() const { return pid_; }
  // As a shell gives it; nothing if it still runs after `milliseconds`.
  std::optional<int> WaitForStatus(int milliseconds = 0);
  // Asks it to end, and waits two seconds.
  std::optional<int> Terminate();
  // Lets it run on; it is reaped when it ends.
  std::optional<int> Release();

 private:
  int32_t pid_ = 0;
  Descriptor watch_;
  std::optional<int> status_;
};

}  // namespace stallscope::record
