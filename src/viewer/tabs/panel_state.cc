#include "viewer/tabs/panel_state.h"

#include <QJsonArray>
#include <QRegularExpression>

namespace stallscope::viewer::tabs {
namespace {

// By GraphKind.
constexpr const char* kKinds[] = {"lanes", "stacked", "stacked_lanes", "values", "bars"};

QJsonArray Listed(const std::vector<std::string>& words) {
  QJsonArray list;
  for (const std::string& word : words) list.append(QString::fromStdString(word));
  return list;
}

void Read(const QJsonValue& saved, std::string& text) {
  if (saved.isString()) text = saved.toString().toStdString();
}

void Read(const QJsonValue& saved, std::vector<std::string>& words) {
  if (!saved.isArray()) return;
  words.clear();
  for (const auto& word : saved.toArray()) Read(word, words.emplace_back());
}

// A saved filter may hold a thread's label that has its number twice, which no row has.
QString WithNumbersOnce(QString filter) {
  return filter.replace(QRegularExpression(R"x(="thread (\d+) \(([^"]*)\) \(\1\)")x"), R"x(="\2 (\1)")x");
}

}  // namespace

std::optional<PanelState> PanelState::FromJson(const QJsonObject& saved) {
  const tables::Preset* found = tables::FindPreset(saved["table"].toString().toStdString());
  if (found == nullptr) return std::nullopt;
  PanelState state(*found, saved["shows_table"].toBool(true));
  state.shows_graph = saved["shows_graph"].toBool(true);
  Read(saved["groups"], state.arrangement.groups);
  Read(saved["columns"], state.arrangement.columns);
  Read(saved["sort"], state.arrangement.sort);
  if (saved["filter"].isString()) Read(WithNumbersOnce(saved["filter"].toString()), state.arrangement.filter);
  state.arrangement.descending = saved["descending"].toBool(state.arrangement.descending);
  for (size_t index = 0; index < std::size(kKinds); ++index) {
    if (saved["graph"].toString() == kKinds[index]) state.kind = static_cast<tables::GraphKind>(index);
  }
  return state;
}

QJsonObject PanelState::ToJson() const {
  return {{"table", QString::fromStdString(preset->name)},
          {"groups", Listed(arrangement.groups)},
          {"columns", Listed(arrangement.columns)},
          {"sort", QString::fromStdString(arrangement.sort)},
          {"descending", arrangement.descending},
          {"filter", QString::fromStdString(arrangement.filter)},
          {"graph", kKinds[static_cast<size_t>(kind)]},
          {"shows_graph", shows_graph},
          {"shows_table", shows_table}};
}

}  // namespace stallscope::viewer::tabs
