// A program that the recorder starts.
#pragma once

#include <optional>
#include <vector>

#include "record/windows/support.h"

namespace stallscope::record {

class Child {
 public:
  // With this process's rights, console and standard streams.
  static Result<Child> Start(const std::vector<std::string>& words, bool prints_to_stderr);

  int32_t pid() const { return static_cast<int32_t>(GetProcessId(process_.get())); }
  // Nothing if it still runs after `milliseconds`.
  std::optional<int> WaitForStatus(DWORD milliseconds = 0) const;
  // Asks its windows to close, or ends it if it has none; and waits two seconds.
  std::optional<int> Terminate() const;

 private:
  explicit Child(Handle process) : process_(std::move(process)) {}

  Handle process_;
};

}  // namespace stallscope::record
