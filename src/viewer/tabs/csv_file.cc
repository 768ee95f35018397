#include "viewer/tabs/csv_file.h"

#include <QDir>
#include <QFileDialog>
#include <QSaveFile>

#include "query/csv.h"

namespace stallscope::viewer::tabs {
namespace {

// Gives what to tell the user.
QString WriteCsv(const QString& path, const RowWriter& write, const BackgroundJob::Handle& job) {
  QSaveFile file(path);
  if (!file.open(QFile::WriteOnly)) return "The export failed: " + file.errorString();
  file.setPermissions(QFile::ReadOwner | QFile::WriteOwner);
  qint64 lines = 0;
  const auto print = [&](const auto& row) {
    const std::string line = CsvLine({row.begin(), row.end()});
    file.write(line.data(), std::ssize(line));
    ++lines;
  };
  if (const Status status = write({print, print}, job); !status)
    return "The export failed: " + QString::fromStdString(status.error().message);
  if (job.cancelled() || !file.commit()) return "The export failed: " + file.errorString();
  return QString("Wrote %1 rows to %2").arg(lines - 1).arg(QDir::toNativeSeparators(path));
}

}  // namespace

void ExportCsv(Workspace& workspace, QWidget& owner, BackgroundJob& job, const QString& name,
               const RowWriter& write) {
  const QFileInfo trace(workspace.trace_path());
  auto* dialog = new QFileDialog(&owner, "Export as CSV", trace.path(), "CSV files (*.csv)");
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  dialog->setAcceptMode(QFileDialog::AcceptSave);
  dialog->setDefaultSuffix("csv");
  dialog->selectFile(QString("%1-%2.csv").arg(trace.completeBaseName(), name));
  QObject::connect(
      dialog, &QFileDialog::fileSelected, &owner, [&workspace, &job, trace, write](const QString& path) {
        if (QFileInfo(path) == trace) return workspace.Tell("That is the trace itself. Choose another name");
        workspace.Run(job, "Exporting", [&workspace, path, write](const BackgroundJob::Handle& handle) {
          handle.Post([&workspace, message = WriteCsv(path, write, handle)] { workspace.Tell(message); });
        });
      });
  dialog->open();
}

}  // namespace stallscope::viewer::tabs
