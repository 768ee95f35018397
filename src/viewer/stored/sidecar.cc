#include "viewer/stored/sidecar.h"

#include <QFileInfo>
#include <QJsonDocument>
#include <QSaveFile>

namespace stallscope::viewer {
namespace {

constexpr int kVersion = 1;
constexpr qint64 kLargestFile = qint64{64} << 20;

}  // namespace

Sidecar::Sidecar(std::function<void(const QString&)> tell_of_trouble)
    : tell_of_trouble_(std::move(tell_of_trouble)) {
  unsaved_.setSingleShot(true);
  unsaved_.setInterval(500);
  QObject::connect(&unsaved_, &QTimer::timeout, [this] {
    unsaved_.start();  // Flush takes a running timer to mean that there is something to write.
    Flush();
  });
}

void Sidecar::Open(const QString& trace) {
  Flush();
  content_ = {};
  why_read_only_.clear();
  path_ = trace.isEmpty() ? QString() : PathFor(trace);
  QFile file(path_);
  if (path_.isEmpty() || !file.exists()) return;
  QJsonParseError error{};
  if (!file.open(QFile::ReadOnly)) {
    why_read_only_ = file.errorString();
  } else if (file.size() > kLargestFile) {
    why_read_only_ = "it is larger than 64 MiB";
  } else if (content_ = QJsonDocument::fromJson(file.readAll(), &error).object(); content_.isEmpty()) {
    why_read_only_ = error.error == QJsonParseError::NoError ? "it is not ours" : error.errorString();
  } else if (content_.take("version").toInt() != kVersion) {
    why_read_only_ = "a later release of Stallscope wrote it";
    content_ = {};
  }
  if (!why_read_only_.isEmpty())
    tell_of_trouble_(
        QString("%1 cannot be read: %2. It is left as it is, so layouts and marks are not saved.")
            .arg(QFileInfo(path_).fileName(), why_read_only_));
}

void Sidecar::Set(const QString& key, const QJsonValue& value) {
  if (value.isNull() ? !content_.contains(key) : Get(key) == value) return;
  content_.insert(key, value.isNull() ? QJsonValue::Undefined : value);
  if (!path_.isEmpty() && why_read_only_.isEmpty() && !unsaved_.isActive()) unsaved_.start();
}

void Sidecar::Flush() {
  if (!unsaved_.isActive()) return;
  unsaved_.stop();
  if (content_.isEmpty()) return QFile::remove(path_), void();
  QJsonObject whole = content_;
  whole.insert("version", kVersion);
  QSaveFile file(path_);
  if (file.open(QFile::WriteOnly)) file.setPermissions(QFile::ReadOwner | QFile::WriteOwner);
  if (file.isOpen() && file.write(QJsonDocument(whole).toJson()) >= 0 && file.commit()) return;
  tell_of_trouble_("Layouts and marks cannot be saved beside the trace: " + file.errorString());
}

}  // namespace stallscope::viewer
