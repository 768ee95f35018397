#include "record/windows/helper_link.h"

#include <fmt/core.h>
#include <objbase.h>
#include <shellapi.h>

#include "base/text.h"

namespace stallscope::record {
namespace {

bool IsElevated() {
  HANDLE opened = nullptr;
  if (OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &opened) == 0) return false;
  const Handle token = Own(opened);
  TOKEN_ELEVATION elevation{};
  DWORD size = 0;
  GetTokenInformation(token.get(), TokenElevation, &elevation, sizeof elevation, &size);
  return elevation.TokenIsElevated != 0;
}

// The helper has no console, so Ctrl+C does not reach it, and it inherits no handle.
Result<Handle> LaunchHelper(const std::filesystem::path& program, const std::wstring& arguments,
                            bool elevates) {
  SHELLEXECUTEINFOW launch{.cbSize = sizeof launch,
                           .fMask = SEE_MASK_NOCLOSEPROCESS | SEE_MASK_NOASYNC | SEE_MASK_FLAG_NO_UI,
                           .hwnd = GetForegroundWindow(),  // Or the question may only flash in the taskbar.
                           .lpVerb = elevates ? L"runas" : L"open",
                           .lpFile = program.c_str(),
                           .lpParameters = arguments.c_str(),
                           .nShow = SW_HIDE};
  const HRESULT com = CoInitializeEx(nullptr, COINIT_APARTMENTTHREADED | COINIT_DISABLE_OLE1DDE);
  const DWORD code = ShellExecuteExW(&launch) != 0 ? ERROR_SUCCESS : GetLastError();
  if (SUCCEEDED(com)) CoUninitialize();
  if (code == ERROR_CANCELLED)
    return Error{"recording needs an administrator; allow stallscope-helper.exe when Windows asks"};
  if (launch.hProcess == nullptr) return SystemError("cannot start " + program.string(), code);
  return Own(launch.hProcess);
}

}  // namespace

Result<std::unique_ptr<HelperLink>> HelperLink::Start(const Options& options, const Observer& observer) {
  const std::filesystem::path program = (options.programs / "stallscope-helper.exe").make_preferred();
  std::error_code ignored;
  if (!exists(program, ignored))
    return Error{fmt::format("{} is missing; install all of Stallscope", program.string())};
  const std::string name = "stallscope-helper-" + DigitsOf(RandomGuid());
  Result<Handle> process = LaunchHelper(program, Widen(fmt::format("{} {}", name, GetCurrentProcessId())),
                                        options.elevation != Elevation::kNone && !IsElevated());
  if (!process) return process.error();
  std::optional<Pipe> pipe;
  while (!(pipe = Pipe::Connect(name, true))) {
    const DWORD code = GetLastError();
    if (code != ERROR_FILE_NOT_FOUND) return SystemError("cannot reach the helper", code);
    if (HasEnded(*process, 10)) return Error{"the helper ended before the recording began"};
  }
  if (pipe->ServerPid() != GetProcessId(process->get()))
    return Error{"another program took the helper's pipe"};
  return std::make_unique<HelperLink>(std::move(*pipe), std::move(*process), observer);
}

HelperLink::~HelperLink() {
  constexpr DWORD kPatienceInMilliseconds = 60'000;
  pipe_.reset();
  HasEnded(process_, kPatienceInMilliseconds);
}

Result<Reply> HelperLink::Ask(Request request, std::string_view content) {
  const std::optional<std::string> answer =
      pipe_->Send(std::string(1, static_cast<char>(request)).append(content)) ? pipe_->Receive()
                                                                              : std::nullopt;
  if (!answer) {
    is_alive_ = false;
    return Error{fmt::format("the helper was killed. The next recording stops its trace session{}{}",
                             stop_command_.empty() ? "" : "; or, as administrator: ", stop_command_)};
  }
  Reply reply = Reply::Decode(*answer);
  ForEachLine(reply.warnings, [this](std::string_view line) { observer_.on_warning(std::string(line)); });
  if (!reply.stop_command.empty()) stop_command_ = reply.stop_command;
  if (!reply.files.events.empty()) files_ = reply.files;
  if (!reply.error.empty()) return Error{reply.error};
  return reply;
}

}  // namespace stallscope::record
