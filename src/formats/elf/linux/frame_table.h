// What libdw does not say of a table of call frame information: where each function starts and ends, and
// whether running its rules is safe. libdw allocates as much as a rule asks for, which can be gigabytes.
#pragma once

#include "formats/elf/file.h"

namespace stallscope::elf {

struct CodeRange {
  uint64_t address = 0;
  uint64_t size = 0;
};

struct FrameTable {
  std::vector<CodeRange> functions;
  std::vector<uint64_t> offsets;  // Of each function's entry in the section, rising.
  bool is_safe = false;
};

// `section` is .eh_frame or .debug_frame of a file for x86-64.
FrameTable ReadFrameTable(const File& file, const Section& section);

// Whether .eh_frame_hdr leads only to entries of that table.
bool IndexFits(const File& file, const Section& index, const Section& section, const FrameTable& table);

// Null if the file has none.
const Section* FindDebugFrame(const File& file);

}  // namespace stallscope::elf
