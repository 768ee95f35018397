// The tables of the concurrency views, the same for the window and the command line.
#pragma once

#include <string>
#include <vector>

#include "analysis/concurrency/activity.h"
#include "model/cell.h"

namespace stallscope::concurrency {

struct Report {
  // kDepth makes the rows a tree, in which each is followed by its children.
  enum class Unit : uint8_t { kText, kId, kCount, kBytes, kTime, kDuration, kPercent, kAverage, kDepth };
  struct Column {
    std::string key;    // For scripts.
    std::string title;  // Empty: the window leaves it out.
    Unit unit;
  };
  struct Row {
    std::vector<Cell> cells;
    ThreadId thread = kNone<ThreadId>;  // If it is about one.
  };

  std::vector<Column> columns;
  std::vector<Row> rows;
  std::string why_empty;  // What to say if there are no rows.
};

// What a report covers.
struct Scope {
  std::shared_ptr<const Activity> activity;
  TimeRange range;
  std::vector<ThreadId> threads;  // Of the subject's; sorted.
};

Report ReportSubjects(const Trace& trace, const std::vector<Subject>& subjects);
// Cores and GPU engines in use, on average in each of `buckets` equal parts. It is of all the subject's
// threads.
Report ReportUtilization(const Scope& scope, size_t buckets);
// A row for each state, in their order.
Report ReportStates(const Scope& scope);
// The last columns are the states, in their order.
Report ReportThreads(const Scope& scope);
// Not clipped to the range. With a `state`, only those.
Report ReportSegments(const Scope& scope, std::optional<State> state);
// The subject's jobs that ran in the range, whichever thread submitted them.
Report ReportGpuJobs(const Scope& scope);
// By file, thread and kind.
Report ReportDiskOperations(const Scope& scope);
Report ReportCores(const Scope& scope);

struct ProfileOptions {
  State state = State::kExecution;
  double noise_percent = 2;   // Smaller rows are left out.
  bool just_my_code = false;  // Of the system's frames, keep only those that the program's call.
};
// A call tree of the state: of samples for execution, and of time otherwise. Waits without a stack go by
// their cause, and preemptions by who took the core. In concurrency_profile.cc.
Report ReportProfile(const Scope& scope, const ProfileOptions& options, const KeepGoing& keep_going = {});

}  // namespace stallscope::concurrency
