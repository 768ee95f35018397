// A query's whole answer as plain records, for the command line and for files.
#pragma once

#include "tables/query.h"

namespace stallscope::tables {

struct ExportOptions {
  enum class Records : uint8_t {
    kGroups,     // The innermost, sorted all together. The rows, if there are no groups.
    kSubtotals,  // Each group and then those inside it, with null in the columns below its own.
    kRows,
  };
  Records records = Records::kGroups;
  size_t limit = SIZE_MAX;
  bool for_a_person = false;  // Titles and units, in place of names and nanoseconds.
};

using NameSink = std::function<void(const std::vector<std::string>&)>;
using RecordSink = std::function<void(const std::vector<Cell>&)>;

// An aggregate is named like "ready_max", but `count` and a `same` keep their column's name. False if it was
// stopped.
bool Export(TableQuery query, const ExportOptions& options, const NameSink& on_names,
            const RecordSink& on_record, const Watcher& watcher = NeverStop);

}  // namespace stallscope::tables
