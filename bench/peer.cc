// The programs that loading is compared with. Each prints what it added up, so that the work cannot be
// skipped.
//   bench-peer tracecmd FILE  a bare libtracecmd loop: visits each event in time order and reads one field
//   bench-peer sum FILE       the limit: one pass over the words of the mapped file
#include <cstdio>
#include <vector>

#include "base/mapped_file.h"

extern "C" {
#include <trace-cmd.h>
}

namespace {

int VisitEvents(const char* path) {
  tracecmd_input* input = tracecmd_open(path, TRACECMD_FL_LOAD_NO_PLUGINS);
  if (input == nullptr) return 1;
  tep_handle* formats = tracecmd_get_tep(input);
  unsigned long long events = 0;
  unsigned long long sum = 0;
  const int cpus = tep_get_cpus(formats);
  std::vector<tep_record*> next(cpus);
  for (int cpu = 0; cpu < cpus; ++cpu) next[cpu] = tracecmd_read_cpu_first(input, cpu);
  while (true) {
    int earliest = -1;
    for (int cpu = 0; cpu < cpus; ++cpu) {
      if (next[cpu] != nullptr && (earliest < 0 || next[cpu]->ts < next[earliest]->ts)) earliest = cpu;
    }
    if (earliest < 0) break;
    ++events;
    sum += tep_data_pid(formats, next[earliest]);
    tracecmd_free_record(next[earliest]);
    next[earliest] = tracecmd_read_data(input, earliest);
  }
  std::printf("%llu events, sum %llu\n", events, sum);
  return 0;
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
