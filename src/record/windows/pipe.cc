#include "record/windows/pipe.h"

#include <sddl.h>

namespace stallscope::record {
namespace {

constexpr DWORD kPipeBufferSize = 64 << 10;

std::wstring PathOfPipe(std::string_view name) { return LR"(\\.\pipe\)" + Widen(name); }

bool WaitForWholeMessages(const Handle& pipe) {
  DWORD mode = PIPE_READMODE_MESSAGE | PIPE_WAIT;
  return SetNamedPipeHandleState(pipe.get(), &mode, nullptr, nullptr) != 0;
}

Result<Handle> MakePipe(std::string_view name, bool is_first, DWORD most, SECURITY_ATTRIBUTES* rights) {
  const std::wstring path = PathOfPipe(name);
  Handle pipe = Own(
      CreateNamedPipeW(path.c_str(), PIPE_ACCESS_DUPLEX | (is_first ? FILE_FLAG_FIRST_PIPE_INSTANCE : 0),
                       PIPE_TYPE_MESSAGE | PIPE_READMODE_MESSAGE | PIPE_NOWAIT | PIPE_REJECT_REMOTE_CLIENTS,
                       most, kPipeBufferSize, kPipeBufferSize, 0, rights));
  if (!pipe) return SystemError("cannot make a pipe");
  return pipe;
}

}  // namespace

Result<Pipe> Pipe::Listen(std::string_view name, bool is_first) {
  Result<Handle> pipe = MakePipe(name, is_first, PIPE_UNLIMITED_INSTANCES, nullptr);
  if (!pipe) return pipe.error();
  return Pipe(std::move(*pipe));
}

Result<Pipe> Pipe::ListenForAnyUser(std::string_view name) {
  constexpr const wchar_t* kUsersReadAndWrite = L"D:(A;;GRGW;;;AU)";
  SECURITY_ATTRIBUTES rights{.nLength = sizeof rights};
  if (ConvertStringSecurityDescriptorToSecurityDescriptorW(kUsersReadAndWrite, SDDL_REVISION_1,
                                                           &rights.lpSecurityDescriptor, nullptr) == 0) {
    return SystemError("cannot make a pipe");
  }
  Result<Handle> pipe = MakePipe(name, true, 1, &rights);
  LocalFree(rights.lpSecurityDescriptor);
  if (!pipe) return pipe.error();
  return Pipe(std::move(*pipe));
}

std::optional<Pipe> Pipe::Connect(std::string_view name, bool lends_rights) {
  const std::wstring path = PathOfPipe(name);
  const DWORD trust = lends_rights ? SECURITY_IMPERSONATION : SECURITY_IDENTIFICATION;
  Handle pipe = Own(CreateFileW(path.c_str(), GENERIC_READ | GENERIC_WRITE, 0, nullptr, OPEN_EXISTING,
                                SECURITY_SQOS_PRESENT | trust, nullptr));
  if (!pipe || !WaitForWholeMessages(pipe)) return std::nullopt;
  return Pipe(std::move(pipe));
}

bool Pipe::Accept() {
  if (ConnectNamedPipe(handle_.get(), nullptr) != 0) return false;  // It only began to listen again.
  const DWORD state = GetLastError();
  if (state == ERROR_NO_DATA) DisconnectNamedPipe(handle_.get());  // A client came and went.
  return state == ERROR_PIPE_CONNECTED && WaitForWholeMessages(handle_);
}

bool Pipe::HasMessage() const {
  DWORD size = 0;
  return PeekNamedPipe(handle_.get(), nullptr, 0, nullptr, &size, nullptr) != 0 && size > 0;
}

bool Pipe::Send(std::string_view message) const {
  DWORD sent = 0;
  return WriteFile(handle_.get(), message.data(), static_cast<DWORD>(message.size()), &sent, nullptr) != 0;
}

std::optional<std::string> Pipe::Receive() const {
  std::string message;
  while (true) {
    const size_t start = message.size();
    message.resize(start + kPipeBufferSize);
    DWORD size = 0;
    const bool is_whole = ReadFile(handle_.get(), &message[start], kPipeBufferSize, &size, nullptr) != 0;
    if (!is_whole && GetLastError() != ERROR_MORE_DATA) return std::nullopt;
    message.resize(start + size);
    if (is_whole) return message;
  }
}

DWORD Pipe::ClientPid() const {
  ULONG pid = 0;
  GetNamedPipeClientProcessId(handle_.get(), &pid);
  return pid;
}

DWORD Pipe::ServerPid() const {
  ULONG pid = 0;
  GetNamedPipeServerProcessId(handle_.get(), &pid);
  return pid;
}

}  // namespace stallscope::record
