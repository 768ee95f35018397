// The captures last opened, newest first, kept across restarts. A capture may be several files.
#pragma once

#include <QStringList>

namespace stallscope::viewer {

// Those whose files are still there.
QList<QStringList> RecentCaptures();
void AddRecentCapture(const QStringList& paths);
void ForgetRecentCaptures();

// "game.etl" or "kernel.etl and 2 more".
QString NameOfCapture(const QStringList& paths);

}  // namespace stallscope::viewer
