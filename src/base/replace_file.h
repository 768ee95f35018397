#pragma once

#include <filesystem>
#include <functional>
#include <ostream>
#include <string>
#include <vector>

#include "base/result.h"

namespace stallscope {

// `write` gets the name of a new, empty file, which takes the place of `path` only if it succeeds. A link is
// followed. A pipe or a device cannot be replaced, so then it gets `path` itself.
// The file is at no time more readable than the one that it replaces, or than any of the `sources` that it is
// made from, where "-" is standard input. Without sources only its owner can read it.
Status ReplaceFile(const std::filesystem::path& path, const std::function<Status(const std::string&)>& write,
                   const std::vector<std::string>& sources = {});
Status ReplaceFileByStream(const std::filesystem::path& path, const std::function<void(std::ostream&)>& write,
                           const std::vector<std::string>& sources = {});

// Whether ReplaceFile would destroy any bytes.
bool HoldsData(const std::filesystem::path& path);

// Each system has its own.
Status CreateEmptyFile(const std::string& name, const std::vector<std::string>& sources);

}  // namespace stallscope
