#include <fmt/core.h>

#include "base/mapped_file.h"
#include "base/process.h"
#include "cli/commands.h"

namespace stallscope::cli {

Error StartViewer(const Arguments& arguments, std::vector<std::string> options) {
  if (arguments.from) options.push_back(fmt::format("--from={}ns", *arguments.from));
  if (arguments.to) options.push_back(fmt::format("--to={}ns", *arguments.to));
  if (arguments.zone) options.push_back("--zone=" + *arguments.zone);
  if (arguments.nth) options.push_back(fmt::format("--nth={}", *arguments.nth));
  if (arguments.frames.zone) options.push_back("--frames=" + *arguments.frames.zone);
  if (arguments.frames.budget) options.push_back(fmt::format("--budget={}ns", *arguments.frames.budget));
  if (arguments.frames.requests) options.emplace_back("--requests");
  if (arguments.frame) options.push_back(fmt::format("--frame={}", *arguments.frame));
  if (arguments.level) options.push_back(fmt::format("--level={}", *arguments.level));
  if (!arguments.theme.empty()) options.push_back("--theme=" + arguments.theme);
  options.emplace_back("--");
  options.insert(options.end(), arguments.files.begin(), arguments.files.end());
  const std::filesystem::path viewer = FolderOfThisProgram() / "stallscope-viewer";
  Error error = ReplaceThisProgram(viewer, std::move(options));
  if (std::error_code ignored; !exists(viewer, ignored)) {
    error.message +=
        ". Install the package stallscope-viewer; without it, \"stallscope render\" still draws SVG";
  }
  return error;
}

Status RunView(const Arguments& arguments) {
  for (const std::string& file : arguments.files) {
    if (const auto mapped = MappedFile::Open(file); !mapped)
      return Error{file + ": " + mapped.error().message};
  }
  return StartViewer(arguments, {});
}

}  // namespace stallscope::cli
