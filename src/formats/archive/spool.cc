#include "formats/archive/spool.h"

#include <fmt/core.h>

#include <cerrno>
#include <system_error>

#include "base/system.h"
#include "base/text.h"

namespace stallscope::archive {

Status Spool::Write(Bytes bytes) {
  if (bytes.empty()) return Done{};
  written_ += bytes.size();
  if (written_ > max_bytes_) {
    return Error{fmt::format("it unpacks to more than the limit of {} bytes; unpack it yourself first",
                             FormatCount(max_bytes_))};
  }
  const std::string cannot = "cannot unpack it to a temporary file: ";
  if (!file_) {
    Result<OwnedFile> opened = OpenTemporaryFile();
    if (!opened) return Error{cannot + opened.error().message};
    file_ = std::move(*opened);
  }
  if (std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size())
    return Error{cannot + std::generic_category().message(errno)};
  return Done{};
}

Result<InputFile> Spool::Finish(std::string name) {
  if (!file_) return InputFile{std::move(name)};
  const auto mapped = MappedFile::Map(file_.get());
  file_.reset();
  if (!mapped) return mapped.error();
  return InputFile{std::move(name), (*mapped)->bytes(), *mapped};
}

}  // namespace stallscope::archive
