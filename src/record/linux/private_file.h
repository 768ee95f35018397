// A file that only its owner can read. It takes its name when told, and until then leaves nothing behind.
#pragma once

#include <memory>

#include "base/bytes.h"
#include "record/linux/posix.h"
#include "record/recorder.h"

namespace stallscope::record {

class PrivateFile {
 public:
  // Refuses a name that another recorder is writing, or that is not a plain file's.
  static Result<std::unique_ptr<PrivateFile>> Create(const std::filesystem::path& path,
                                                     bool replaces_own = false);

  PrivateFile(std::filesystem::path path, Descriptor file) : path_(std::move(path)), file_(std::move(file)) {}
  ~PrivateFile();

  Status Write(std::string_view bytes);
  Status TakeName();
  void Remove();

  uint64_t size() const { return size_; }
  const Descriptor& descriptor() const { return file_; }

 private:
  std::filesystem::path path_;
  Descriptor file_;
  uint64_t size_ = 0;
  bool has_name_ = false;
};

// `journal` is in pieces, as tracedat::SplitJournal takes it.
Result<Saved> SaveAsTraceDat(const std::vector<Bytes>& journal, const std::filesystem::path& path,
                             bool replaces_own = false);

}  // namespace stallscope::record
