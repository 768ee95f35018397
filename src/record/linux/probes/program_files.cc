#include "record/linux/probes/program_files.h"

#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <tuple>

#include "base/text.h"

namespace stallscope::record {
namespace {

constexpr const char* kLinker = "/lib64/ld-linux-x86-64.so.2";

std::string FindProgram(const std::string& command) {
  if (command.find('/') != std::string::npos) return command;
  const char* variable = std::getenv("PATH");
  std::string_view folder;
  for (std::string_view rest = variable == nullptr ? "/bin:/usr/bin" : variable; !rest.empty();) {
    std::tie(folder, rest) = SplitOnce(rest, ':');
    const std::filesystem::path path = std::filesystem::path(folder) / command;
    if (access(path.c_str(), X_OK) == 0) return path;
  }
  return "";
}

}  // namespace

std::vector<std::string> FilesOfProgram(const std::string& command, const std::optional<User>& user) {
  std::vector<std::string> files;
  const auto add = [&](std::string_view path) {
    std::error_code error;
    const std::filesystem::path real = std::filesystem::canonical(path, error);
    if (!error && is_regular_file(real, error)) files.push_back(real);
  };
  add(FindProgram(command));
  if (files.empty()) return files;
  const Descriptor listing(memfd_create("listing", MFD_CLOEXEC));
  Result<Child> linker = Child::Start({.words = {kLinker, "--list", files.front()},
                                       .user = user,
                                       .output = listing.get(),
                                       .errors = listing.get()});
  if (linker && !linker->WaitForStatus(5000)) linker->Terminate();
  // "\tNAME => PATH (ADDRESS)", or "\tPATH (ADDRESS)".
  ForEachLine(ReadText(fmt::format("/proc/self/fd/{}", listing.get())), [&](std::string_view line) {
    const size_t arrow = line.find(" => ");
    const size_t start = arrow == std::string_view::npos ? 1 : arrow + 4;
    const size_t end = line.rfind(" (0x");
    if (line.starts_with('\t') && end != std::string_view::npos && end > start)
      add(line.substr(start, end - start));
  });
  return files;
}

std::vector<std::string> SystemLibraries(std::span<const std::string_view> names) {
  std::error_code error;
  const std::filesystem::path folder = std::filesystem::canonical(kLinker, error).parent_path();
  std::vector<std::string> files;
  for (const std::string_view name : names) {
    if (const std::filesystem::path file = canonical(folder / name, error); !error) files.push_back(file);
  }
  return files;
}

}  // namespace stallscope::record
