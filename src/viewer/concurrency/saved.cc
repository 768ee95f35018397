#include "viewer/concurrency/saved.h"

#include <QJsonArray>

namespace stallscope::concurrency {
namespace {

constexpr const char* kKey = "concurrency";

struct List {
  const char* key;
  std::vector<std::string> Arrangement::* member;
};
constexpr List kLists[] = {
    {"order", &Arrangement::order}, {"hidden", &Arrangement::hidden}, {"pinned", &Arrangement::pinned}};

// Nothing is kept for what is as it was at first.
template <typename Container>
void Put(QJsonObject& object, const QString& key, const Container& value) {
  object.insert(key, value.isEmpty() ? QJsonValue(QJsonValue::Undefined) : QJsonValue(value));
}

void Store(viewer::Sidecar& sidecar, const QJsonObject& part) {
  sidecar.Set(kKey, part.isEmpty() ? QJsonValue() : QJsonValue(part));
}

}  // namespace

std::string LoadChoice(const viewer::Sidecar& sidecar) {
  return sidecar.Get(kKey).toObject().value("process").toString().toStdString();
}

void SaveChoice(viewer::Sidecar& sidecar, const std::string& subject) {
  QJsonObject part = sidecar.Get(kKey).toObject();
  Put(part, "process", QString::fromStdString(subject));
  Store(sidecar, part);
}

Arrangement LoadArrangement(const viewer::Sidecar& sidecar, const std::string& subject) {
  const QJsonObject lanes = sidecar.Get(kKey)
                                .toObject()
                                .value("lanes")
                                .toObject()
                                .value(QString::fromStdString(subject))
                                .toObject();
  Arrangement arrangement;
  for (const List& list : kLists) {
    for (const auto& key : lanes.value(list.key).toArray())
      (arrangement.*list.member).push_back(key.toString().toStdString());
  }
  return arrangement;
}

void SaveArrangement(viewer::Sidecar& sidecar, const std::string& subject, const Arrangement& arrangement) {
  const QString name = QString::fromStdString(subject);
  QJsonObject part = sidecar.Get(kKey).toObject();
  QJsonObject by_subject = part.value("lanes").toObject();
  QJsonObject lanes = by_subject.value(name).toObject();
  for (const List& list : kLists) {
    QJsonArray keys;
    for (const std::string& key : arrangement.*list.member) keys.append(QString::fromStdString(key));
    Put(lanes, list.key, keys);
  }
  Put(by_subject, name, lanes);
  Put(part, "lanes", by_subject);
  Store(sidecar, part);
}

}  // namespace stallscope::concurrency
