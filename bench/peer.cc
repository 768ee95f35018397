// The programs that loading is compared with. Each prints what it added up, so that the work cannot be
// skipped.
//   bench-peer tracecmd FILE  a bare libtracecmd loop: visits each event in time order and reads one field
//   bench-peer sum FILE       the limit: one pass over the words of the mapped file
//   bench-peer pages FILE     one thread that checks nothing and fills three columns, with the CPUs merged
//   bench-peer kernelshark FILE  KernelShark's loader
#include <libkshark.h>

#include <cstdio>
#include <queue>

#include "base/column.h"
#include "base/mapped_file.h"
#include "formats/tracedat/file.h"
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

int LoadWithKernelShark(const char* path) {
  kshark_context* context = nullptr;
  kshark_entry** entries = nullptr;
  if (!kshark_instance(&context) || kshark_open(context, path) < 0) return 1;
  const ssize_t count = kshark_load_all_entries(context, &entries);
  std::printf("entries %zd\n", count);
  return count > 0 ? 0 : 1;
}

// One CPU's pages of 4 KiB, which lie one after another.
struct PageCursor {
  const uint8_t* next_page;
  const uint8_t* end;
  const uint8_t* at = nullptr;
  const uint8_t* page_end = nullptr;
  const uint8_t* record = nullptr;
  uint64_t ts = 0;

  bool Next() {
    using stallscope::Load;
    while (true) {
      if (at == page_end) {
        if (next_page == end) return false;
        ts = Load<uint64_t>(next_page);
        at = next_page + 16;
        page_end = at + (Load<uint32_t>(next_page + 8) & 0xFFFF);
        next_page += 4096;
      }
      const auto head = Load<uint32_t>(at);
      const uint32_t type = head & 31;
      ts += head >> 5;
      if (type == 30) {
        ts += uint64_t{Load<uint32_t>(at + 4)} << 27;
        at += 8;
        continue;
      }
      record = at + (type == 0 ? 8 : 4);
      at += 4 + (type == 0 ? Load<uint32_t>(at + 4) : 4 * type);
      stallscope::Prefetch(at + 256);
      return true;
    }
  }
};

int WalkPages(const char* path) {
  using namespace stallscope;
  const auto mapped = MappedFile::Open(path);
  const auto file = mapped ? tracedat::Open((*mapped)->bytes()) : mapped.error();
  if (!file) return 1;
  std::vector<PageCursor> cursors;
  using Next = std::pair<uint64_t, size_t>;
  std::priority_queue<Next, std::vector<Next>, std::greater<>> heap;
  for (const tracedat::Stream& stream : file->streams) {
    if (stream.blocks.empty()) continue;
    cursors.push_back(
        {stream.blocks.front().bytes.data(), std::to_address(stream.blocks.back().bytes.end())});
    if (cursors.back().Next()) heap.emplace(cursors.back().ts, cursors.size() - 1);
  }
  Column<uint64_t> times;
  Column<int32_t> tids;
  Column<uint8_t> types;
  while (!heap.empty()) {
    const size_t cpu = heap.top().second;
    heap.pop();
    PageCursor& cursor = cursors[cpu];
    bool has_more = false;
    do {
      times.push_back(cursor.ts);
      tids.push_back(Load<int32_t>(cursor.record + 4));
      types.push_back(*cursor.record);
      has_more = cursor.Next();
    } while (has_more && (heap.empty() || cursor.ts <= heap.top().first));
    if (has_more) heap.emplace(cursor.ts, cpu);
  }
  std::printf("events %zu\n", times.size());
  return 0;
}

}  // namespace

int main(int count, char** words) {  // NOLINT(bugprone-exception-escape): a benchmark may simply abort.
  if (count != 3) return 2;
  const std::string_view peer = words[1];
  if (peer == "pages") return WalkPages(words[2]);
  if (peer == "kernelshark") return LoadWithKernelShark(words[2]);
  return peer == "sum" ? SumWords(words[2]) : VisitEvents(words[2]);
}
