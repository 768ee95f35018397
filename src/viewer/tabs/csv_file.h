// Exports rows to a file, off the UI thread.
#pragma once

#include "query/sql.h"
#include "viewer/workspace/workspace.h"

namespace stallscope::viewer::tabs {

using RowWriter = std::function<Status(const SqlSink&, const BackgroundJob::Handle&)>;

// Asks where, and returns at once. `job` belongs to `owner`. A file is replaced only by a whole export.
void ExportCsv(Workspace& workspace, QWidget& owner, BackgroundJob& job, const QString& name,
               const RowWriter& write);

}  // namespace stallscope::viewer::tabs
