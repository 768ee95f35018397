// Collects unpacked bytes in a temporary file and maps them, so that their size costs no memory.
#pragma once

#include <algorithm>

#include "base/mapped_file.h"

namespace stallscope::archive {

inline constexpr uint64_t kMaxUnpackedBytes = uint64_t{64} << 30;

// The most that so many packed bytes may unpack to. Traces shrink 5 to 50 times.
constexpr uint64_t UnpackLimitOf(uint64_t packed) {
  return std::clamp(500 * packed, uint64_t{1} << 30, kMaxUnpackedBytes);
}

class Spool {
 public:
  explicit Spool(uint64_t max_bytes = kMaxUnpackedBytes, uint64_t used = 0)
      : max_bytes_(max_bytes), written_(used) {}

  Status Write(Bytes bytes);
  // What was written since the last call. The limit is for all together.
  Result<InputFile> Finish(std::string name = {});

 private:
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_{nullptr, std::fclose};
  uint64_t max_bytes_;
  uint64_t written_;
};

}  // namespace stallscope::archive
