// A recording as it is written: the parts of a trace.dat, each compressed on its own, one after another.
// Any prefix of it can be read. README.md in this folder gives the layout.
#pragma once

#include <functional>

#include "formats/tracedat/file.h"

namespace stallscope::tracedat {

enum class Buffer : uint8_t { kKernel, kOwn, kTopLevelMarkers };

const char* InstanceNameOf(Buffer buffer);

struct JournalEntry {
  uint16_t id = 0;  // The trace.dat option or section that it becomes; kOptionBuffer for pages.
  Buffer buffer = Buffer::kKernel;
  uint32_t cpu = 0;
  Stored content;
};

// What the kernel says of itself.
struct KernelDescription {
  uint32_t page_size = 0;
  uint32_t cpus = 0;
  std::string uname;
  std::string header_page;
  std::string header_event;
  std::vector<std::pair<std::string, std::string>> formats;  // Each with its system.
  std::string printk_formats;
};

// These give bytes to append, the first of them once.
std::string StartJournal(const KernelDescription& kernel);
std::string PagesEntry(Buffer buffer, uint32_t cpu, std::string_view pages);
std::string NotesEntry(std::string_view notes);
std::string KernelSymbolsEntry(std::string_view kallsyms_lines);

bool IsJournal(Bytes bytes);

struct Journal {
  uint32_t page_size = 0;
  uint32_t long_size = 0;
  std::vector<JournalEntry> entries;
};
// Each piece holds whole entries, and the first starts the journal. The result points into them.
Result<Journal> SplitJournal(const std::vector<Bytes>& pieces);

// As the trace.dat that it would become.
Result<File> OpenJournal(Bytes bytes);

// Version 7, with the table of its data in front so that a cut copy still opens. Stops at `write`'s first
// error.
Status WriteTraceDat(const Journal& journal, const std::function<Status(std::string_view)>& write);

}  // namespace stallscope::tracedat
