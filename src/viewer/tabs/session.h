// What all the analysis windows of one trace share.
#pragma once

#include "tables/catalog.h"
#include "viewer/tabs/graph_painter.h"
#include "viewer/tabs/marks.h"

namespace stallscope::viewer::tabs {

struct Session {
  Workspace& workspace;
  Marks& marks;
  tables::Catalog catalog;
  GraphColors colors;
  std::function<void()> on_layout_changed;
};

inline tables::Watcher WatcherOf(const BackgroundJob::Handle& job) {
  return [job](double share) { return job.Report(share); };
}

}  // namespace stallscope::viewer::tabs
