#include "record/windows/child.h"

#include <bit>

#include "record/recorder.h"

namespace stallscope::record {
namespace {

struct WindowSearch {
  DWORD pid;
  bool has_found = false;
};

BOOL CALLBACK AskToClose(HWND window, LPARAM context) {
  WindowSearch& search = *std::bit_cast<WindowSearch*>(context);
  DWORD pid = 0;
  GetWindowThreadProcessId(window, &pid);
  // A console's window is said to belong to a program in it, but is ours too.
  if (pid == search.pid && IsWindowVisible(window) != 0 && window != GetConsoleWindow())
    search.has_found = PostMessageW(window, WM_CLOSE, 0, 0) != 0 || search.has_found;
  return TRUE;
}

}  // namespace

Result<Child> Child::Start(const std::vector<std::string>& words, bool prints_to_stderr) {
  std::wstring line = win32::JoinCommandLine(words);
  STARTUPINFOW startup{.cb = sizeof startup,
                       .dwFlags = STARTF_USESTDHANDLES,
                       .hStdInput = GetStdHandle(STD_INPUT_HANDLE),
                       .hStdOutput = GetStdHandle(prints_to_stderr ? STD_ERROR_HANDLE : STD_OUTPUT_HANDLE),
                       .hStdError = GetStdHandle(STD_ERROR_HANDLE)};
  if (startup.hStdError == nullptr) startup.dwFlags = 0;  // The viewer has no streams to give.
  PROCESS_INFORMATION started{};
  if (CreateProcessW(nullptr, line.data(), nullptr, nullptr, TRUE, 0, nullptr, nullptr, &startup, &started) ==
      0) {
    const DWORD code = GetLastError();
    return SystemError("cannot launch " + words.front(), code);
  }
  CloseHandle(started.hThread);
  return Child(Own(started.hProcess));
}

std::optional<int> Child::WaitForStatus(DWORD milliseconds) const {
  DWORD status = 0;
  if (!HasEnded(process_, milliseconds) || GetExitCodeProcess(process_.get(), &status) == 0)
    return std::nullopt;
  return static_cast<int>(status);
}

std::optional<int> Child::Terminate() const {
  constexpr DWORD kPatienceInMilliseconds = 2000;
  if (const std::optional<int> status = WaitForStatus()) return status;
  WindowSearch search{static_cast<DWORD>(pid())};
  EnumWindows(AskToClose, reinterpret_cast<LPARAM>(&search));
  if (!search.has_found) TerminateProcess(process_.get(), kEndedByRecorder);
  return WaitForStatus(kPatienceInMilliseconds);
}

}  // namespace stallscope::record
