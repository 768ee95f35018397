// What the user keeps about a trace: one JSON file beside it. The trace itself is never written.
#pragma once

#include <QJsonObject>
#include <QTimer>
#include <functional>

namespace stallscope::viewer {

class Sidecar {
 public:
  static QString PathFor(const QString& trace) { return trace + ".stallscope.json"; }

  explicit Sidecar(std::function<void(const QString&)> tell_of_trouble);
  ~Sidecar() { Flush(); }

  // Writes what is pending for the last trace first. Empty: there is no trace.
  void Open(const QString& trace);

  // Each part of the viewer has a key. Keys that this release does not know are kept.
  QJsonValue Get(const QString& key) const { return content_[key]; }
  // Written within a second. A null value removes the key, and a file without keys is removed.
  void Set(const QString& key, const QJsonValue& value);
  void Flush();

 private:
  std::function<void(const QString&)> tell_of_trouble_;
  QString path_;
  QString why_read_only_;
  QJsonObject content_;
  QTimer unsaved_;
};

}  // namespace stallscope::viewer
