#include "base/process.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <io.h>

#include <cstdlib>

#include "base/system.h"
#include "base/windows/win32.h"

namespace stallscope {

// The console's code page stays as it is: fmt::print writes to a console in UTF-16.
void SetUpStandardStreams() {
  const bool has_attached = AttachConsole(ATTACH_PARENT_PROCESS) != 0;
  for (std::FILE* stream : {stdout, stderr}) {
    if (GetFileType(win32::HandleOf(_fileno(stream))) == FILE_TYPE_UNKNOWN)
      std::ignore = std::freopen(has_attached ? "CONOUT$" : "NUL", "w+", stream);
  }
  for (std::FILE* stream : {stdin, stdout, stderr}) {
    if (_fileno(stream) >= 0) std::ignore = _setmode(_fileno(stream), _O_BINARY);
  }
}

bool HasDisplay() { return true; }

// _isatty is true of NUL too.
bool IsTerminal(std::FILE* stream) {
  DWORD mode = 0;
  return GetConsoleMode(win32::HandleOf(_fileno(stream)), &mode) != 0;
}

std::filesystem::path FolderOfThisProgram() {
  constexpr DWORD kLongestPath = 32768;
  std::wstring path(kLongestPath, L'\0');
  path.resize(GetModuleFileNameW(nullptr, path.data(), kLongestPath));
  return std::filesystem::path(path).parent_path();
}

// Windows has no exec, so this program waits, and ends as the other did.
Error ReplaceThisProgram(const std::filesystem::path& program, std::vector<std::string> arguments) {
  const std::string file = program.string() + ".exe";
  arguments.insert(arguments.begin(), file);
  const Result<int> status =
      win32::RunAndWait(arguments, GetStdHandle(STD_INPUT_HANDLE), GetStdHandle(STD_OUTPUT_HANDLE),
                        GetStdHandle(STD_ERROR_HANDLE));
  if (status) std::exit(*status);
  return {fmt::format("cannot start {}: {}", file, status.error().message)};
}

}  // namespace stallscope
