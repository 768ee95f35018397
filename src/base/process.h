// What a program asks of the system about itself.
#pragma once

#include <chrono>
#include <cstdio>
#include <filesystem>
#include <string>
#include <vector>

#include "base/result.h"

namespace stallscope {

bool IsTerminal(std::FILE* stream);

// Shows a load's progress on standard error, once it has taken long enough to wonder. Always gives true.
class ProgressLine {
 public:
  bool operator()(double share);

 private:
  bool on_terminal_ = IsTerminal(stderr);
  bool shown_ = false;
  std::chrono::steady_clock::time_point last_ = std::chrono::steady_clock::now();
};

std::filesystem::path FolderOfThisProgram();

// Becomes `program`, and so returns only if that fails.
Error ReplaceThisProgram(const std::filesystem::path& program, std::vector<std::string> arguments);

// The file is replaced only once all of `content` is written. ReplaceFile says who can read it.
Status WriteWholeFile(const std::filesystem::path& path, std::string_view content,
                      const std::vector<std::string>& sources = {});

}  // namespace stallscope
