#pragma once

#include <optional>

#include "base/process.h"

namespace stallscope {

// The demo lies beside the programs in a build folder, and in share/ once they are installed.
inline std::optional<std::filesystem::path> FindDemoTrace() {
  const std::filesystem::path programs = FolderOfThisProgram();
  for (const std::filesystem::path& folder : {programs, programs.parent_path() / "share" / "stallscope"}) {
    if (std::error_code ignored; exists(folder / "demo.etl", ignored)) return folder / "demo.etl";
  }
  return std::nullopt;
}

}  // namespace stallscope
