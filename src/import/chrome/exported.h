// A file that Stallscope exported says more than Chrome's format can: rows of other tables, which ends of a
// zone were cut off, and which of a number's threads is meant.
#pragma once

#include "formats/json/events.h"
#include "import/common/exported_rows.h"

namespace stallscope::chrome {

class ExportedEvents {
 public:
  ExportedEvents(TraceBuilder& builder, ProgramThreads& threads)
      : builder_(builder), threads_(threads), rows_(builder, threads) {}

  // False if it is not one that an export writes. `text` starts with the event, and `ts` is on the trace's
  // clock.
  bool Add(const json::Batch& batch, const json::Record& record, Time ts, std::string_view text);
  void Finish();

 private:
  struct Name {
    int32_t pid;
    int32_t tid;  // kUnknownId for the process's own name.
    Time ts;
    StringId name;
  };

  void AddTasks();

  TraceBuilder& builder_;
  ProgramThreads& threads_;
  ExportedRows rows_;
  std::vector<Name> names_;
  bool has_new_tasks_ = false;
  std::unordered_map<int64_t, Zone> open_async_;
};

}  // namespace stallscope::chrome
