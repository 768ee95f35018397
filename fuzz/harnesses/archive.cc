// gzip, zstd, zip and tar files.
#include "formats/archive/unpack.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace stallscope;
  if (!archive::IsPacked({data, size})) return 0;
  Problems problems;
  const auto is_wanted = [](Bytes start) { return start.size() % 4 != 1; };
  static_cast<void>(archive::Unpack({"input", {data, size}}, is_wanted, problems, {1 << 20}));
  return 0;
}
