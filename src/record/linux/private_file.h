// A recording that only its owner can read. It takes its name when told, and until then leaves nothing
// behind. Under sudo it is made with the rights of the user.
#pragma once

#include <memory>

#include "base/bytes.h"
#include "record/linux/posix.h"
#include "record/recorder.h"

namespace stallscope::record {

class PrivateFile {
 public:
  // For the start of a recording. Also refuses, unless forced, what record::CheckOutput does.
  static Result<std::unique_ptr<PrivateFile>> CreateOutput(const Options& options);
  // Refuses a name that another recorder is writing, or that is not a plain file's. It takes the place of
  // `journal`, which must outlive it, without keeping that.
  static Result<std::unique_ptr<PrivateFile>> Create(const std::filesystem::path& path, bool force,
                                                     const PrivateFile* journal = nullptr);

  PrivateFile(std::filesystem::path path, Descriptor file) : path_(std::move(path)), file_(std::move(file)) {}
  ~PrivateFile();

  Status Write(std::string_view bytes);
  // The name is the one that MakeRoomAt gives.
  Status TakeName();
  void Remove();

  const std::filesystem::path& path() const { return path_; }
  uint64_t size() const { return size_; }
  const Descriptor& descriptor() const { return file_; }

 private:
  bool IsAtItsName() const;

  std::filesystem::path path_;
  Descriptor file_;
  bool force_ = false;
  const PrivateFile* journal_ = nullptr;
  uint64_t size_ = 0;
  bool has_name_ = false;
};

// `journal` is in pieces, as tracedat::SplitJournal takes it. The rest is for PrivateFile::Create.
Result<Saved> SaveAsTraceDat(const std::vector<Bytes>& journal, const std::filesystem::path& path, bool force,
                             const PrivateFile* journal_file = nullptr);

}  // namespace stallscope::record
