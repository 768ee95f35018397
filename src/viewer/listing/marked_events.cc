#include "viewer/listing/marked_events.h"

#include <QJsonArray>
#include <algorithm>
#include <map>

namespace stallscope::viewer {
namespace {

constexpr const char* kKey = "marked_events";
constexpr size_t kLongestName = 200;

}  // namespace

void MarkedEvents::Load(bool has_trace) {
  all_.clear();
  if (!has_trace) return;
  std::vector<Marked> saved;
  const QJsonArray marks = sidecar_.Get(kKey).toArray();
  for (const auto& item : marks) {
    const QJsonObject mark = item.toObject();
    const Time ts = mark["ts"].toInteger(kNoTime);
    if (!kAllTime.Contains(ts)) continue;
    saved.push_back({{ts, static_cast<CpuIndex>(mark["cpu"].toInt()), mark["tid"].toInt(kUnknownId),
                      static_cast<uint32_t>(mark["event_id"].toInteger()),
                      static_cast<uint32_t>(mark["nth"].toInteger())},
                     mark["name"].toString().toStdString()});
  }
  Merge(saved);
}

bool MarkedEvents::Merge(const std::vector<Marked>& more) {
  std::map<listing::EventKey, std::string> merged;
  for (Marked& mark : std::exchange(all_, {})) merged.emplace(mark.key, std::move(mark.name));
  bool all_fit = true;
  for (const Marked& mark : more) {
    if (merged.size() < kMost) merged.emplace(mark.key, mark.name.substr(0, kLongestName));
    all_fit = all_fit && merged.contains(mark.key);
  }
  for (auto& [key, name] : merged) all_.push_back({key, std::move(name)});
  return all_fit;
}

bool MarkedEvents::Add(const std::vector<Marked>& more) {
  const bool all_fit = Merge(more);
  Save();
  return all_fit;
}

void MarkedEvents::RemoveIf(const std::function<bool(uint32_t)>& is_unwanted) {
  for (uint32_t place = 0; Marked & mark : std::exchange(all_, {})) {
    if (!is_unwanted(place++)) all_.push_back(std::move(mark));
  }
  Save();
}

void MarkedEvents::Save() const {
  QJsonArray marks;
  for (const auto& [key, name] : all_) {
    marks.append(QJsonObject{{"ts", qint64{key.ts}},
                             {"cpu", key.cpu},
                             {"tid", key.tid},
                             {"event_id", qint64{key.event_id}},
                             {"nth", qint64{key.nth}},
                             {"name", QString::fromStdString(name)}});
  }
  sidecar_.Set(kKey, marks.isEmpty() ? QJsonValue() : marks);
}

}  // namespace stallscope::viewer
