// The graphs on offer, and one trace's tables for them.
//
//   Catalog catalog(trace);
//   const Preset& preset = *FindPreset("cpu-precise");
//   const auto pivot = Pivot::Build(*MakeQuery(catalog.TableOf(preset), preset.arrangement,
//   trace->info.range));
#pragma once

#include "tables/graph.h"

namespace stallscope::tables {

struct Preset {
  std::string name;  // On the command line and in saved layouts, so it never changes.
  std::string category;
  std::string title;
  void (*fill)(DataTable&);
  GraphKind graph;
  Arrangement arrangement;
};

// Those of a category stand together.
const std::vector<Preset>& Presets();
// Null if there is none.
const Preset* FindPreset(std::string_view name);

// For one thread at a time. A table is made at once, and does its slow work in its first scan.
class Catalog {
 public:
  explicit Catalog(std::shared_ptr<const Trace> trace) : trace_(std::move(trace)) {}

  std::shared_ptr<const DataTable> TableOf(const Preset& preset);
  // Tables from now on name their addresses afresh. They keep all else that was worked out.
  void ForgetNames();

 private:
  std::shared_ptr<const Trace> trace_;
  std::map<void (*)(DataTable&), std::shared_ptr<const DataTable>> tables_;
};

}  // namespace stallscope::tables
