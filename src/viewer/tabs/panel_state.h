// All that is saved of one graph and its table.
#pragma once

#include <QJsonObject>

#include "tables/catalog.h"

namespace stallscope::viewer::tabs {

struct PanelState {
  explicit PanelState(const tables::Preset& from, bool with_table = true)
      : preset(&from), arrangement(from.arrangement), kind(from.graph), shows_table(with_table) {}

  // Nothing for a table that this release does not have. Whatever else is missing is as in the preset.
  static std::optional<PanelState> FromJson(const QJsonObject& saved);
  QJsonObject ToJson() const;

  const tables::Preset* preset;
  tables::Arrangement arrangement;
  tables::GraphKind kind;
  bool shows_graph = true;
  bool shows_table;
};

}  // namespace stallscope::viewer::tabs
