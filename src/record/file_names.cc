#include "record/file_names.h"

#include <fmt/chrono.h>

#include "record/recorder.h"

namespace stallscope::record {

std::filesystem::path DefaultOutput(const std::filesystem::path& folder) {
  const std::string stem =
      fmt::format("{:%Y-%m-%d_%H-%M-%S}_{}", fmt::localtime(std::time(nullptr)), NameOfUser());
  std::filesystem::path path = folder / (stem + kExtension);
  std::error_code ignored;
  for (int number = 2;
       exists(path, ignored) || exists(std::filesystem::path(path) += ".stallscope.part", ignored); ++number)
    path = folder / fmt::format("{}_{}{}", stem, number, kExtension);
  return path;
}

std::filesystem::path NextSavePath(const std::filesystem::path& output, uint32_t& last_number) {
  std::filesystem::path path = output;
  std::error_code ignored;
  do {
    path.replace_filename(
        fmt::format("{}-{}{}", output.stem().string(), ++last_number, output.extension().string()));
  } while (exists(symlink_status(path, ignored)));
  return path;
}

}  // namespace stallscope::record
