#include "viewer/stored/recent_files.h"

#include <QFileInfo>
#include <QSettings>

namespace stallscope::viewer {
namespace {

constexpr const char* kGroup = "recent";
constexpr int kMostKept = 10;

struct Capture {
  QStringList files;
  QString view;
};

QList<Capture> Stored() {
  QSettings settings;
  QList<Capture> captures(std::clamp(settings.beginReadArray(kGroup), 0, kMostKept));
  for (int i = 0; i < captures.size(); ++i) {
    settings.setArrayIndex(i);
    captures[i] = {settings.value("files").toStringList(), settings.value("view").toString()};
  }
  return captures;
}

void Store(const QList<Capture>& captures) {
  QSettings settings;
  settings.beginWriteArray(kGroup);
  for (int i = 0; i < captures.size() && i < kMostKept; ++i) {
    settings.setArrayIndex(i);
    settings.setValue("files", captures[i].files);
    settings.setValue("view", captures[i].view);
  }
  settings.endArray();
}

QStringList Absolute(const QStringList& paths) {
  QStringList absolute;
  for (const QString& path : paths) absolute += QFileInfo(path).absoluteFilePath();
  return absolute;
}

}  // namespace

QList<QStringList> RecentCaptures() {
  QList<QStringList> captures;
  for (const auto& [files, view] : Stored()) {
    if (!files.isEmpty() &&
        std::ranges::all_of(files, [](const QString& path) { return QFileInfo(path).isFile(); }))
      captures += files;
  }
  return captures;
}

void AddRecentCapture(const QStringList& paths) {
  const Capture newest{Absolute(paths), ViewOfRecentCapture(paths)};
  QList<Capture> captures = Stored();
  captures.removeIf([&](const Capture& capture) { return capture.files == newest.files; });
  captures.prepend(newest);
  Store(captures);
}

QString ViewOfRecentCapture(const QStringList& paths) {
  const QList<Capture> captures = Stored();
  const auto found = std::ranges::find(captures, Absolute(paths), &Capture::files);
  return found == captures.end() ? QString() : found->view;
}

void SetViewOfRecentCapture(const QStringList& paths, const QString& view) {
  QList<Capture> captures = Stored();
  const auto found = std::ranges::find(captures, Absolute(paths), &Capture::files);
  if (found == captures.end()) return;
  found->view = view;
  Store(captures);
}

void ForgetRecentCaptures() { QSettings().remove(kGroup); }

QString NameOfCapture(const QStringList& paths) {
  const QString name = QFileInfo(paths.front()).fileName();
  return paths.size() == 1 ? name : name + QString(" and %1 more").arg(paths.size() - 1);
}

}  // namespace stallscope::viewer
