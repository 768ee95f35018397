// The records of a perf.data. Reading one costs no allocation.
#pragma once

#include <utility>

#include "base/field.h"
#include "formats/elf/unwinder.h"
#include "formats/perf/file.h"

namespace stallscope::perf {

enum RecordType : uint32_t {
  kMmap = 1,
  kLost = 2,
  kComm = 3,
  kExit = 4,
  kFork = 7,
  kSample = 9,
  kMmap2 = 10,
  kLostSamples = 13,
  kSwitch = 14,
  kSwitchCpuWide = 15,
  kFirstOfTheTool = 64,  // From here on perf itself writes them, and they have no time.
  kHeaderAttribute = 64,
  kTracingData = 66,
  kBuildId = 67,
  kAuxTrace = 71,
  kFeature = 80,
  kCompressed = 81,
  kCompressed2 = 83,
};

inline constexpr size_t kRecordHeaderSize = 8;

struct Record {
  static constexpr uint32_t kUnknownCpu = UINT32_MAX;

  uint32_t type = 0;
  uint16_t misc = 0;
  Bytes bytes;  // All of it.
  Bytes body;   // Without the header and the sample id.
  const Attribute* attribute = nullptr;
  bool damaged = false;
  Time ts = kNoTime;  // None for what perf made up about the time before it started.
  uint32_t cpu = kUnknownCpu;
  int32_t pid = -1;  // Both as the recorder's PID namespace numbers them.
  int32_t tid = -1;
  // Of a sample.
  uint64_t ip = 0;
  uint64_t address = 0;
  uint64_t period = 0;
  Bytes call_chain;
  Bytes raw;
  Bytes later_items;

  bool is_exec() const { return (misc & 1 << 13) != 0; }
  bool is_switch_out() const { return (misc & 1 << 13) != 0; }
  bool is_preempted() const { return (misc & 1 << 14) != 0; }
};

// The record at the start of `rest`, which is part of one of the file's blocks.
Record ReadRecord(const File& file, Bytes rest);
void ReadRecord(const File& file, Bytes rest, Record& record);

template <typename Visit>
void ForEachRecord(const File& file, Bytes block, Visit visit) {
  for (Record record; !block.empty(); block = block.subspan(record.bytes.size())) {
    Prefetch(block.data() + std::min(kPrefetchDistance, block.size()));
    ReadRecord(file, block, record);
    visit(std::as_const(record));
  }
}

// Replaces `frames` with the sample's call chain, innermost first and without its context markers.
void ReadCallChain(const Record& sample, std::vector<uint64_t>& frames);

// What `--call-graph dwarf` adds to a sample; nothing for a thread of the kernel.
struct UserCopy {
  std::optional<elf::UserState> state;  // Only of a program for x86-64.
};
std::optional<UserCopy> UserCopyOf(const File& file, const Record& sample);

// Of a kFork, kExit, kComm or kSwitchCpuWide record; the last names the other thread of the switch.
struct Task {
  int32_t pid = 0;
  int32_t tid = 0;
  int32_t parent_pid = 0;
  int32_t parent_tid = 0;
  std::string_view name;
};
Task TaskOf(const Record& record);

struct Mapping {
  int32_t pid = 0;  // -1 for the kernel.
  uint64_t start = 0;
  uint64_t size = 0;
  uint64_t file_offset = 0;
  bool is_code = false;
  std::string_view path;
  Bytes build_id;
  uint64_t inode = 0;  // A record has this or the build id.
};
Mapping MappingOf(const Record& record);

// Of a kLost or kLostSamples record.
uint64_t LostCountOf(const Record& record);

// As perf names it, without "PERF_RECORD_".
std::string NameOfRecordType(uint32_t type);
// All but a tracepoint's own fields.
Fields DecodeRecord(const Record& record);

}  // namespace stallscope::perf
