#include "viewer/stored/last_view.h"

#include <QDateTime>
#include <QFileInfo>
#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>

#include "viewer/stored/recent_files.h"

namespace stallscope::viewer {
namespace {

QJsonArray ToJson(TimeRange range) { return {qint64{range.start}, qint64{range.end}}; }

TimeRange RangeFrom(const QJsonValue& value) {
  const auto end = [&](int index) { return std::clamp<Time>(value[index].toInteger(), -kMaxTime, kMaxTime); };
  return {end(0), end(1)};
}

}  // namespace

QString StampOf(const QStringList& paths) {
  QStringList stamp;
  for (const QString& path : paths) {
    const QFileInfo file(path);
    stamp += QString("%1@%2").arg(file.size()).arg(file.lastModified().toMSecsSinceEpoch());
  }
  return stamp.join(' ');
}

std::optional<LastView> LoadLastView(const QStringList& paths) {
  const QJsonObject json = QJsonDocument::fromJson(ViewOfRecentCapture(paths).toUtf8()).object();
  if (json["files"] != StampOf(paths)) return std::nullopt;
  LastView view{.stamp = json["files"].toString(),
                .range = RangeFrom(json["range"]),
                .scroll = static_cast<float>(json["scroll"].toDouble())};
  if (json.contains("level")) view.level = json["level"].toInt();
  for (const auto& title : json["folded"].toArray()) view.folded.push_back(title.toString().toStdString());
  if (json.contains("frames")) view.frames.zone = json["frames"].toString().toStdString();
  if (json["budget"].toInteger() > 0) view.frames.budget = json["budget"].toInteger();
  view.frames.requests = json["requests"].toBool();
  if (json.contains("followed")) view.followed = RangeFrom(json["followed"]);
  for (const auto& each : json["paths"].toArray()) {
    const QJsonObject path = each.toObject();
    view.paths.push_back({static_cast<ThreadId>(path["thread"].toInteger()), RangeFrom(path["range"]),
                          static_cast<ZoneId>(path["zone"].toInteger())});
  }
  return view;
}

void StoreLastView(const QStringList& paths, const LastView& view) {
  QJsonArray folded;
  for (const std::string& title : view.folded) folded << QString::fromStdString(title);
  QJsonArray targets;
  for (const PathTarget& path : view.paths) {
    targets << QJsonObject{{"thread", static_cast<qint64>(path.thread)},
                           {"range", ToJson(path.range)},
                           {"zone", static_cast<qint64>(path.zone)}};
  }
  QJsonObject json{{"files", view.stamp}, {"range", ToJson(view.range)},      {"scroll", view.scroll},
                   {"folded", folded},    {"requests", view.frames.requests}, {"paths", targets}};
  if (view.level) json["level"] = *view.level;
  if (view.frames.zone) json["frames"] = QString::fromStdString(*view.frames.zone);
  if (view.frames.budget) json["budget"] = qint64{*view.frames.budget};
  if (view.followed) json["followed"] = ToJson(*view.followed);
  SetViewOfRecentCapture(paths, QString::fromUtf8(QJsonDocument(json).toJson(QJsonDocument::Compact)));
}

}  // namespace stallscope::viewer
