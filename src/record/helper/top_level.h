// The top-level buffer, where programs' markers land. Kernels before 6.17 cannot copy them to an instance,
// so there the recorder borrows the buffer, for only as long as nobody else uses it.
#pragma once

#include "record/helper/tracefs.h"

namespace stallscope::record {

// What borrowing changes.
struct TopLevelSettings {
  std::string clock;
  std::string tracing_on;
};

// An error says who is using it.
Result<TopLevelSettings> InspectTopLevel();
bool BorrowTopLevel();
// Whether it is still as BorrowTopLevel left it. If not, someone else has taken over.
bool IsTopLevelBorrowed();
void ReturnTopLevel(const TopLevelSettings& settings);

}  // namespace stallscope::record
