// perf.data, as a file or as written to a pipe (tools/perf/Documentation/perf.data-file-format.txt and
// include/uapi/linux/perf_event.h). Opening reads the descriptions, and cuts the records into blocks.
#pragma once

#include <map>
#include <optional>
#include <unordered_map>

#include "base/mapped_file.h"
#include "formats/tracedat/file.h"

namespace stallscope::perf {

inline constexpr size_t kMaxAttributes = 65'536;

// One thing that was counted or traced.
struct Attribute {
  static constexpr uint32_t kHardware = 0;
  static constexpr uint32_t kSoftware = 1;
  static constexpr uint32_t kTracepoint = 2;

  uint32_t type = 0;
  uint32_t size = 0;
  uint64_t config = 0;  // For a tracepoint, its id.
  uint64_t sample_type = 0;
  uint64_t read_format = 0;
  uint64_t branch_sample_type = 0;
  uint64_t user_registers = 0;  // A bit for each that samples have.
  bool sample_id_all = false;   // Other records end with the thread, time and CPU too.
  bool marks_exec = false;
  std::optional<int32_t> clock;  // A clockid_t. Without one, the scheduler's clock.
  std::string name;

  // PERF_SAMPLE_REGS_USER and PERF_SAMPLE_STACK_USER.
  bool copies_stacks() const { return (sample_type >> 12 & 3) == 3; }
};

struct File {
  struct WallReading {
    uint64_t wall;
    uint64_t own;
  };

  bool is_pipe = false;
  bool is_x86_64 = true;  // Unless it says otherwise.
  std::vector<Attribute> attributes;
  std::unordered_map<uint64_t, uint32_t> attribute_of_id;
  // The kernel numbers events in sequence, so this table from `first_id` on answers for nearly all.
  uint64_t first_id = 0;
  std::vector<uint32_t> attribute_of_near_id;
  std::vector<Bytes> blocks;                          // Whole records, about a megabyte of them in each.
  std::map<std::string_view, std::string> build_ids;  // By path, in hexadecimal.
  std::optional<WallReading> wall_reading;
  // The tracepoints' formats; also the system's name, the number of CPUs, and the file's problems.
  tracedat::File kernel;
  InputFile unpacked;  // The records that were compressed.
};

bool IsPerfData(Bytes bytes);

// The result points into `bytes`.
Result<File> Open(Bytes bytes);

}  // namespace stallscope::perf
