// Opens gzip, zstd, zip and tar files. Each member is unpacked to a temporary file and mapped.
#pragma once

#include <vector>

#include "base/mapped_file.h"
#include "base/problems.h"
#include "base/result.h"
#include "formats/archive/spool.h"

namespace stallscope::archive {

inline constexpr size_t kMaxMembers = 1024;

// For an archive and all those inside it together.
struct Allowance {
  uint64_t bytes = kMaxUnpackedBytes;
  uint64_t used = 0;
};

bool IsPacked(Bytes bytes);

// Unpacks the members whose first bytes `wanted` accepts. A cut archive gives what it holds, and a problem.
Result<std::vector<InputFile>> Unpack(const InputFile& packed, bool (*wanted)(Bytes), Problems& problems,
                                      Allowance allowance = {});

}  // namespace stallscope::archive
