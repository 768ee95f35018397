// The programs that loading is compared with. Each prints what it added up, so that the work cannot be
// skipped.
//   bench-peer tracecmd FILE  a bare libtracecmd loop: visits each event in time order and reads one field
//   bench-peer sum FILE       the limit: one pass over the words of the mapped file
#include <cstdio>

#include "base/mapped_file.h"
#include "support/libtracecmd.h"

namespace {

int VisitEvents(const char* path) {
  unsigned long long sum = 0;
  const bool read = stallscope::testing::VisitWithLibtracecmd(
      path, [&](tep_handle* formats, tep_record* record) { sum += tep_data_pid(formats, record); });
  std::printf("sum %llu\n", sum);
  return read ? 0 : 1;
}

int SumWords(const char* path) {
  const auto file = stallscope::MappedFile::Open(path);
  if (!file) return 1;
  const stallscope::Bytes bytes = (*file)->bytes();
  unsigned long long sum = 0;
  for (size_t at = 0; at + 8 <= bytes.size(); at += 8) sum += stallscope::Load<uint64_t>(&bytes[at]);
  std::printf("sum %llu\n", sum);
  return 0;
}

}  // namespace

int main(int count, char** words) {  // NOLINT(bugprone-exception-escape): a benchmark may simply abort.
  if (count != 3) return 2;
  return std::string_view(words[1]) == "sum" ? SumWords(words[2]) : VisitEvents(words[2]);
}
