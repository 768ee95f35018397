// A perf.data, as a file or as written to a pipe.
#include "formats/perf/records.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace stallscope;
  using namespace stallscope::perf;
  const Result<File> file = IsPerfData({data, size}) ? Open({data, size}) : Error{};
  if (!file) return 0;
  std::vector<uint64_t> frames;
  for (const Bytes block : file->blocks) {
    ForEachRecord(*file, block, [&](const Record& record) {
      DecodeRecord(record);
      if (record.type != kSample || record.damaged) return;
      ReadCallChain(record, frames);
      UserCopyOf(*file, record);
    });
  }
  return 0;
}
