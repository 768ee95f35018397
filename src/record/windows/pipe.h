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
  // For one client, which may be another user's: an administrator can answer Windows' question for someone
  // else. So the caller must check who came.
  static Result<Pipe> ListenForAnyUser(std::string_view name);
  // With `lends_rights`, the other end can act as this process once it has had a message. GetLastError says
  // why it failed.
  static std::optional<Pipe> Connect(std::string_view name, bool lends_rights = false);

  // Does not wait. The other calls do, and need a connection.
  bool Accept();
  bool HasMessage() const;
  bool Send(std::string_view message) const;
  // Nothing once the other end is closed.
  std::optional<std::string> Receive() const;

  HANDLE handle() const { return handle_.get(); }
  DWORD ClientPid() const;
  DWORD ServerPid() const;

 private:
  explicit Pipe(Handle handle) : handle_(std::move(handle)) {}

  Handle handle_;
};

}  // namespace stallscope::record
