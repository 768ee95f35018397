#include "viewer/stored/recent_files.h"

#include <QFileInfo>
#include <QSettings>

namespace stallscope::viewer {
namespace {

constexpr const char* kGroup = "recent";
constexpr int kMostKept = 10;

QList<QStringList> Stored() {
  QSettings settings;
  QList<QStringList> captures(std::clamp(settings.beginReadArray(kGroup), 0, kMostKept));
  for (int i = 0; i < captures.size(); ++i) {
    settings.setArrayIndex(i);
    captures[i] = settings.value("files").toStringList();
  }
  return captures;
}

}  // namespace

QList<QStringList> RecentCaptures() {
  QList<QStringList> captures = Stored();
  captures.removeIf([](const QStringList& paths) {
    return paths.isEmpty() ||
           !std::ranges::all_of(paths, [](const QString& path) { return QFileInfo(path).isFile(); });
  });
  return captures;
}

void AddRecentCapture(const QStringList& paths) {
  QStringList absolute;
  for (const QString& path : paths) absolute += QFileInfo(path).absoluteFilePath();
  QList<QStringList> captures = Stored();
  captures.removeAll(absolute);
  captures.prepend(absolute);
  QSettings settings;
  settings.beginWriteArray(kGroup);
  for (int i = 0; i < captures.size() && i < kMostKept; ++i) {
    settings.setArrayIndex(i);
    settings.setValue("files", captures[i]);
  }
  settings.endArray();
}

void ForgetRecentCaptures() { QSettings().remove(kGroup); }

QString NameOfCapture(const QStringList& paths) {
  const QString name = QFileInfo(paths.front()).fileName();
  return paths.size() == 1 ? name : name + QString(" and %1 more").arg(paths.size() - 1);
}

}  // namespace stallscope::viewer
