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

// Its table is empty until the catalog has an explanation.
bool IsOfFrames(const Preset& preset);
// With "Requests" or "Steps" for "Frames", where the table has those.
std::string TitleOf(const Preset& preset, const DataTable& table);

// For one thread at a time. A table is made at once, and does its slow work in its first scan.
class Catalog {
 public:
  explicit Catalog(std::shared_ptr<const Trace> trace);

  std::shared_ptr<const DataTable> TableOf(const Preset& preset);
  // Tables from now on name their addresses afresh. They keep all else that was worked out.
  void ForgetNames();
  // Tables of frames from now on are of this one, which may be null.
  void SetExplanation(std::shared_ptr<const Explanation> explanation);
  // For GraphRequest::targets: the recorded program, or else the one that the explanation is about.
  const std::vector<ProcessId>& targets() const { return targets_; }

 private:
  std::shared_ptr<const Trace> trace_;
  std::shared_ptr<const Explanation> explanation_;
  std::vector<ProcessId> targets_;
  std::map<void (*)(DataTable&), std::shared_ptr<const DataTable>> tables_;
};

}  // namespace stallscope::tables
