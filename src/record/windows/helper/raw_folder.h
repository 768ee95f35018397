// Where ETW writes for the helper, and so with an administrator's rights. The recorder, which lacks them,
// must not gain a file that it could not have made itself:
// - A first file is made in the folder with the recorder's rights, or the folder is refused.
// - That file's real path, with no link in it, is used from then on. While it is held open, no folder of the
//   path can be renamed, or emptied and turned into a link.
// - The other files' names are random, so nothing can lie in wait under them.
#pragma once

#include <optional>

#include "record/windows/helper/etw_calls.h"

namespace stallscope::record {

// "C:\Traces\" for "\\?\C:\Traces\file". Nothing if there is no drive, or if Windows would read the result as
// another path, as it does when a name ends in a dot or a space.
std::optional<std::string> PlainFolderOf(std::string_view real);

class RawFolder {
 public:
  // The recorder is the client of `pipe`.
  static Result<RawFolder> Open(const EtwCalls& calls, HANDLE pipe, const std::string& path);

  const std::string& path() const { return path_; }
  std::string NewFile() const;

 private:
  RawFolder(Handle pin, std::string path) : pin_(std::move(pin)), path_(std::move(path)) {}

  Handle pin_;
  std::string path_;  // Ends in a backslash.
};

}  // namespace stallscope::record
