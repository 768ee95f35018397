// Rows of values as a table, CSV or JSON, whichever the command line asks for.
#pragma once

#include "cli/commands.h"
#include "query/sql.h"

namespace stallscope::cli {

using RowSource = std::function<Status(const SqlSink&)>;

Status PrintRows(const Arguments& arguments, const RowSource& send);

}  // namespace stallscope::cli
