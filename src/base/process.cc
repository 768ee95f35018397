#include "base/process.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>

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
  std::error_code error;
  // A link, a pipe or a device is written through, not replaced.
  const std::filesystem::file_status status = std::filesystem::symlink_status(path, error);
  const bool in_place = std::filesystem::exists(status) && !std::filesystem::is_regular_file(status);
  const std::string written = in_place ? path.string() : fmt::format("{}.{}.part", path.string(), getpid());
  std::ofstream file(written, std::ios::binary);
  file << content;
  file.close();
  error.assign(file ? 0 : errno, std::generic_category());
  if (!error && !in_place) std::filesystem::rename(written, path, error);
  if (!error) return Done{};
  if (!in_place) std::remove(written.c_str());
  return Error{fmt::format("cannot write {}: {}", path.string(), error.message())};
}

}  // namespace stallscope
