// Whole messages between two processes of this machine, over a named pipe.
#pragma once

#include <optional>

#include "record/windows/support.h"

namespace stallscope::record {

class Pipe {
 public:
  // With Windows' default rights: only this user and administrators can write to it. `is_first` refuses a
  // name that exists.
  static Result<Pipe> Listen(std::string_view name, bool is_first);
  // The other end cannot act with this process's rights. GetLastError says why it failed.
  static std::optional<Pipe> Connect(std::string_view name);

  // Does not wait. The other calls do, and need a connection.
  bool Accept();
  bool HasMessage() const;
  bool Send(std::string_view message) const;
  // Nothing once the other end is closed.
  std::optional<std::string> Receive() const;

  DWORD ClientPid() const;
  DWORD ServerPid() const;

 private:
  explicit Pipe(Handle handle) : handle_(std::move(handle)) {}

  Handle handle_;
};

}  // namespace stallscope::record
