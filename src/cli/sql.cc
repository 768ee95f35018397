#include "cli/report.h"
#include "cli/rows.h"

namespace stallscope::cli {

Status RunSqlCommand(const Arguments& arguments) {
  const auto trace = OpenTrace(arguments);
  if (!trace) return trace.error();
  WarnOfProblems(**trace);
  return PrintRows(arguments, [&](const SqlSink& sink) { return RunSql(**trace, arguments.query, sink); });
}

}  // namespace stallscope::cli
