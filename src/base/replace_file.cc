#include "base/replace_file.h"

#include <fmt/core.h>

#include <cerrno>
#include <fstream>
#include <random>

namespace stallscope {
namespace {

// Removes the file unless it has been renamed, also when an exception passes.
struct UnfinishedFile {
  std::string name;
  ~UnfinishedFile() { std::remove(name.c_str()); }
};

// /dev/stdout may lead to a file that the shell holds open.
bool IsOpenStream(const std::filesystem::path& path) {
  return path.string().starts_with("/dev/std") || path.string().starts_with("/dev/fd/");
}

}  // namespace

bool HoldsData(const std::filesystem::path& path) {
  std::error_code error;
  return !IsOpenStream(path) &&
         (is_block_file(path, error) || (is_regular_file(path, error) && file_size(path, error) != 0));
}

Status ReplaceFile(const std::filesystem::path& path, const std::function<Status(const std::string&)>& write,
                   const std::vector<std::string>& sources) {
  namespace fs = std::filesystem;
  const auto failure = [&](const std::string& cause) {
    return Error{fmt::format("cannot write {}: {}", path.string(), cause)};
  };
  std::error_code error;
  const bool exists = fs::exists(fs::symlink_status(path, error));
  if (exists && (IsOpenStream(path) || !fs::is_regular_file(path, error))) {
    const Status written = write(path.string());
    return written ? written : failure(written.error().message);
  }
  const bool is_link = exists && fs::is_symlink(path, error);
  const fs::path target = is_link ? fs::canonical(path, error) : path;
  if (is_link && error) return failure(error.message());
  const UnfinishedFile part{fmt::format("{}.{:08x}.part", target.string(), std::random_device()())};
  std::vector<std::string> models = sources;
  if (exists && !models.empty()) models.push_back(target.string());
  if (const Status created = CreateEmptyFile(part.name, models); !created)
    return failure(created.error().message);
  if (const Status written = write(part.name); !written) return failure(written.error().message);
  fs::rename(part.name, target, error);
  if (error) return failure(error.message());
  return Done{};
}

Status ReplaceFileByStream(const std::filesystem::path& path, const std::function<void(std::ostream&)>& write,
                           const std::vector<std::string>& sources) {
  const auto write_file = [&](const std::string& name) -> Status {
    std::ofstream file;
    file.exceptions(std::ios::failbit | std::ios::badbit);  // A full disk ends the writing at once.
    try {
      const bool is_stream = name == path.string();
      file.open(name, std::ios::binary | (is_stream ? std::ios::app : std::ios::trunc));
      write(file);
      file.close();
    } catch (const std::ios::failure&) {
      return Error{std::generic_category().message(errno)};
    }
    return Done{};
  };
  return ReplaceFile(path, write_file, sources);
}

}  // namespace stallscope
