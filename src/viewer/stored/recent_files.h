// The captures last opened, newest first, kept across restarts. A capture may be several files.
#pragma once

#include <QStringList>

namespace stallscope::viewer {

// Those whose files are still there.
QList<QStringList> RecentCaptures();
void AddRecentCapture(const QStringList& paths);
void ForgetRecentCaptures();

// A text that last_view.h reads and writes. It is forgotten with the capture.
QString ViewOfRecentCapture(const QStringList& paths);
void SetViewOfRecentCapture(const QStringList& paths, const QString& view);

// "game.etl" or "kernel.etl and 2 more".
QString NameOfCapture(const QStringList& paths);

}  // namespace stallscope::viewer
