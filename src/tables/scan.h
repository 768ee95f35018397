// One pass, on all cores, over the rows that are in a query's range and pass its conditions.
#pragma once

#include "tables/query.h"

namespace stallscope::tables {

using Codes = std::array<Code, kBatchRows>;

size_t ScannerCount();

// Prepares all the query's columns first. Calls for one worker never overlap. False if it was stopped.
bool Scan(const TableQuery& query, const Watcher& watcher,
          const std::function<void(size_t worker, const Batch&)>& visit);

}  // namespace stallscope::tables
