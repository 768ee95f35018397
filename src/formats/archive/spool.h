// Collects unpacked bytes in a temporary file and maps them, so that their size costs no memory.
#pragma once

#include "base/mapped_file.h"

namespace stallscope::archive {

inline constexpr uint64_t kMaxUnpackedBytes = uint64_t{64} << 30;

class Spool {
 public:
  explicit Spool(uint64_t max_bytes = kMaxUnpackedBytes) : max_bytes_(max_bytes) {}

  Status Write(Bytes bytes);
  // What was written since the last call. The limit is for all together.
  Result<InputFile> Finish(std::string name = {});

 private:
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_{nullptr, std::fclose};
  uint64_t max_bytes_;
  uint64_t written_ = 0;
};

}  // namespace stallscope::archive
