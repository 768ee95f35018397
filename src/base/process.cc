#include "base/process.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>

#include "base/replace_file.h"

namespace stallscope {

bool IsTerminal(std::FILE* stream) { return isatty(fileno(stream)) != 0; }

bool ProgressLine::operator()(double share) {
  const auto now = std::chrono::steady_clock::now();
  if (share >= 1) {
    if (shown_ && on_terminal_) fmt::print(stderr, "{:13}\r", "");
  } else if (now - last_ >= std::chrono::milliseconds(on_terminal_ ? 200 : 1000)) {
    fmt::print(stderr, "Loading: {:3.0f}%{}", share * 100, on_terminal_ ? "\r" : "\n");
    last_ = now;
    shown_ = true;
  }
  return true;
}

std::filesystem::path FolderOfThisProgram() {
  std::error_code ignored;
  return std::filesystem::read_symlink("/proc/self/exe", ignored).parent_path();
}

Error ReplaceThisProgram(const std::filesystem::path& program, std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), program.string());
  std::vector<char*> pointers(arguments.size() + 1);
  for (size_t i = 0; i < arguments.size(); ++i) pointers[i] = arguments[i].data();
  execv(pointers.front(), pointers.data());
  return {fmt::format("cannot start {}: {}", program.string(), std::generic_category().message(errno))};
}

Status WriteWholeFile(const std::filesystem::path& path, std::string_view content) {
  return ReplaceFileByStream(path, [&](std::ostream& file) { file << content; });
}

}  // namespace stallscope
