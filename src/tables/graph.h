// A query's rows summed into bins of time, by its first group column. Painting it then costs by the bins.
#pragma once

#include "tables/outline.h"

namespace stallscope::tables {

enum class GraphKind : uint8_t {
  kLanes,         // A lane for each group, filled where it has rows.
  kStacked,       // The groups' shares of all CPUs, or of a GPU. This and the next need a table with a load.
  kStackedLanes,  // A lane for each group, and in it the processes' shares of one CPU or engine.
  kValues,        // A lane for each group, with the lowest and highest of the table's value.
  kBars,          // The same with the highest alone, as bars from zero.
};
inline bool IsStacked(GraphKind kind) {
  return kind == GraphKind::kStacked || kind == GraphKind::kStackedLanes;
}
inline bool IsOfValues(GraphKind kind) { return kind == GraphKind::kValues || kind == GraphKind::kBars; }
bool CanDraw(const DataTable& table, GraphKind kind);

inline constexpr size_t kMostSeries = 7;

struct GraphRequest {
  GraphKind kind = GraphKind::kLanes;
  size_t bins = 1;
  size_t most_lanes = 1;
  std::vector<ProcessId> processes;  // The rows of these make a series of their own. Both sorted.
  std::vector<ThreadId> threads;
  std::vector<ProcessId> targets;  // The groups of these come first. Sorted.

  bool operator==(const GraphRequest&) const = default;
};

struct Graph {
  struct Entry {
    std::string label;
    std::vector<uint32_t> nodes;  // Of `pivot`.
    bool is_rest = false;         // All those that did not fit.
  };
  // Series 0 is that of the request's tasks. A graph of values has none such. Its series 1 has the highs, and
  // its series 0 the lows; or, for bars, the highs of the rows that went wrong.
  static constexpr size_t kChosen = 0;

  GraphKind kind = GraphKind::kLanes;
  std::shared_ptr<const Pivot> pivot;
  size_t bins = 0;
  std::vector<Entry> lanes;  // None if there are no rows.
  std::vector<Entry> series;
  bool has_chosen = false;
  // The nanoseconds that rows cover, which is 1 for an instant; or a value, which is NaN where there is none.
  std::vector<double> values;

  TimeRange range() const { return pivot->query().range; }
  // The load or the value. There is none for kLanes.
  const TableColumn& amount() const { return *pivot->query().measures.back().column; }
  double BinLength() const {
    return static_cast<double>(std::max<Duration>(1, range().length())) / static_cast<double>(bins);
  }
  std::span<const double> Of(size_t lane, size_t one) const {
    return std::span(values).subspan((lane * series.size() + one) * bins, bins);
  }
};

// Two scans. Null if it was stopped.
std::shared_ptr<const Graph> BuildGraph(const TableQuery& query, const GraphRequest& request,
                                        const Watcher& watcher = NeverStop);

}  // namespace stallscope::tables
