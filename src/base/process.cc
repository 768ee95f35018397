#include "base/process.h"

#include <fmt/core.h>

#include "base/replace_file.h"

namespace stallscope {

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

Status WriteWholeFile(const std::filesystem::path& path, std::string_view content,
                      const std::vector<std::string>& sources) {
  return ReplaceFileByStream(path, [&](std::ostream& file) { file << content; }, sources);
}

}  // namespace stallscope
