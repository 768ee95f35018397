#pragma once

#include <filesystem>
#include <functional>
#include <ostream>

#include "base/result.h"

namespace stallscope {

// `write` gets the name of a new file, which takes the place of `path` only if it succeeds. A link is
// followed. A pipe or a device cannot be replaced, so then it gets `path` itself.
Status ReplaceFile(const std::filesystem::path& path, const std::function<Status(const std::string&)>& write);
Status ReplaceFileByStream(const std::filesystem::path& path,
                           const std::function<void(std::ostream&)>& write);

}  // namespace stallscope
