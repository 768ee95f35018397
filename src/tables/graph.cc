#include "tables/graph.h"

#include <fmt/core.h>

#include <cmath>

#include "tables/columns.h"
#include "tables/scan.h"

namespace stallscope::tables {
namespace {

// Only what the picture needs: the first group, what orders it, and last the load.
TableQuery Narrowed(const TableQuery& query, GraphKind kind) {
  TableQuery narrow = query;
  narrow.groups.resize(std::min<size_t>(1, query.groups.size()));
  narrow.splits_stacks = false;
  if (kind == GraphKind::kStackedLanes) narrow.groups.push_back(query.table->Find("process"));
  narrow.measures.clear();
  narrow.sort.reset();
  if (const Measure* order = query.SortMeasure(); order != nullptr && !IsStacked(kind)) {
    narrow.measures.push_back(*order);
    narrow.sort = narrow.groups.size();
  } else {
    narrow.descending = false;
  }
  if (IsStacked(kind)) narrow.measures.push_back({query.table->Find(query.table->load), Aggregate::kSum});
  if (kind == GraphKind::kValues) narrow.measures.push_back({query.table->Find("value"), Aggregate::kMax});
  return narrow;
}

void GatherRest(std::vector<Graph::Entry>& entries, size_t kept) {
  Graph::Entry rest{fmt::format("{} others", entries.size() - kept), {}, true};
  for (const Graph::Entry& entry : std::span(entries).subspan(kept))
    rest.nodes.insert(rest.nodes.end(), entry.nodes.begin(), entry.nodes.end());
  entries.resize(kept);
  entries.push_back(std::move(rest));
}

std::vector<Graph::Entry> FindLanes(const Pivot& pivot, bool by_group, size_t most) {
  if (!by_group) return {{"All", {Pivot::kRoot}}};
  std::vector<uint32_t> nodes(pivot.ChildrenOf(Pivot::kRoot).begin(), pivot.ChildrenOf(Pivot::kRoot).end());
  pivot.Sort(nodes);
  const TableColumn& column = *pivot.query().groups.front();
  std::vector<Graph::Entry> lanes;
  lanes.reserve(nodes.size());
  for (const uint32_t node : nodes) {
    const std::string prefix = column.unit == Unit::kId ? column.title + " " : "";
    lanes.push_back({lanes.size() < most ? prefix + pivot.LabelOf(node) : "", {node}});
  }
  if (lanes.size() > most) GatherRest(lanes, most - 1);
  return lanes;
}

// The innermost groups by their load, those of one code together.
std::vector<Graph::Entry> FindSeries(const Pivot& pivot) {
  std::map<Code, std::pair<double, std::vector<uint32_t>>> by_code;
  for (uint32_t node = 0; node < pivot.nodes().size(); ++node) {
    if (pivot.nodes()[node].own_rows == 0) continue;
    auto& [load, nodes] = by_code[pivot.nodes()[node].code];
    const Cell sum = pivot.ValueOf(node, pivot.query().measures.size() - 1);
    if (const auto* whole = std::get_if<int64_t>(&sum)) load += static_cast<double>(*whole);
    nodes.push_back(node);
  }
  std::multimap<double, const std::vector<uint32_t>*, std::greater<>> by_load;
  for (const auto& [code, entry] : by_code) by_load.emplace(entry.first, &entry.second);
  std::vector<Graph::Entry> series;
  series.reserve(by_load.size());
  for (const auto& [load, nodes] : by_load)
    series.push_back({series.size() <= kMostSeries ? pivot.LabelOf(nodes->front()) : "", *nodes});
  if (series.size() > kMostSeries) GatherRest(series, kMostSeries - 1);
  return series;
}

class Binner {
 public:
  Binner(const Graph& graph, const GraphRequest& request)
      : graph_(graph),
        request_(request),
        table_(*graph.pivot->query().table),
        range_(graph.range()),
        bin_length_(graph.BinLength()),
        lane_of_(graph.pivot->nodes().size()),
        series_of_(graph.pivot->nodes().size(), 1) {
    for (size_t lane = 0; lane < graph.lanes.size(); ++lane) {
      for (const uint32_t node : graph.lanes[lane].nodes) {
        lane_of_[node] = lane;
        for (const uint32_t child : graph.pivot->ChildrenOf(node)) lane_of_[child] = lane;
      }
    }
    for (size_t series = 0; series < graph.series.size(); ++series) {
      for (const uint32_t node : graph.series[series].nodes) series_of_[node] = series;
    }
  }

  void Add(const Batch& batch, std::vector<double>& values) const {
    std::array<uint32_t, kBatchRows> nodes;
    graph_.pivot->NodesOf(batch, nodes.data());
    Codes amounts{};
    if (graph_.kind != GraphKind::kLanes)
      graph_.pivot->query().measures.back().column->read(batch, amounts.data());
    std::array<bool, kBatchRows> chosen{};
    if (graph_.has_chosen) FindChosen(batch, chosen);
    for (size_t i = 0; i < batch.rows.size(); ++i) {
      if (amounts[i] == kNull) continue;
      double* const lane = &values[lane_of_[nodes[i]] * graph_.series.size() * graph_.bins];
      if (graph_.kind == GraphKind::kValues) {
        AddValue(batch.spans[i], RealOf(amounts[i]), lane);
      } else {
        AddTime(batch.spans[i], amounts[i],
                lane + (chosen[i] ? Graph::kChosen : series_of_[nodes[i]]) * graph_.bins);
      }
    }
  }

 private:
  void FindChosen(const Batch& batch, std::array<bool, kBatchRows>& chosen) const {
    Codes codes;
    for (const TableColumn* column : {table_.Find("process"), table_.Find("thread")}) {
      if (column == nullptr) continue;
      column->read(batch, codes.data());
      for (size_t i = 0; i < batch.rows.size(); ++i) {
        chosen[i] = chosen[i] || std::ranges::binary_search(request_.processes, ProcessOfCode(codes[i])) ||
                    std::ranges::binary_search(request_.threads, ThreadOfCode(codes[i]));
      }
    }
  }

  double PlaceOf(Time ts) const {
    return static_cast<double>(std::clamp(ts, range_.start, range_.end) - range_.start) * bins_per_ns_;
  }
  size_t BinOf(double place) const {
    return std::min(static_cast<size_t>(static_cast<int64_t>(place)), graph_.bins - 1);
  }

  void AddTime(TimeRange span, Duration load, double* bins) const {
    double density = 1;
    if (IsStacked(graph_.kind) && span.empty()) {
      span.start -= load;
    } else if (const Duration length = span.ClippedTo(range_).length();
               IsStacked(graph_.kind) && load != length) {
      density = static_cast<double>(load) / static_cast<double>(std::max<Duration>(1, length));
    }
    const double from = PlaceOf(span.start);
    const double to = PlaceOf(span.end);
    const size_t first = BinOf(from);
    const size_t last = BinOf(to);
    if (span.empty()) {
      bins[first] += IsStacked(graph_.kind) ? 0 : 1;
    } else if (first == last) {
      bins[first] += (to - from) * bin_length_ * density;
    } else {
      for (size_t bin = first; bin <= last; ++bin) {
        const auto left = static_cast<double>(bin);
        bins[bin] += (std::min(to, left + 1) - std::max(from, left)) * bin_length_ * density;
      }
    }
  }

  void AddValue(TimeRange span, double value, double* lows) const {
    if (!std::isfinite(value)) return;
    for (size_t bin = BinOf(PlaceOf(span.start)), last = BinOf(PlaceOf(span.end)); bin <= last; ++bin) {
      lows[bin] = std::fmin(lows[bin], value);
      lows[graph_.bins + bin] = std::fmax(lows[graph_.bins + bin], value);
    }
  }

  const Graph& graph_;
  const GraphRequest& request_;
  const DataTable& table_;
  TimeRange range_;
  double bin_length_;
  double bins_per_ns_ = 1 / bin_length_;
  std::vector<size_t> lane_of_;
  std::vector<size_t> series_of_;
};

}  // namespace

bool CanDraw(const DataTable& table, GraphKind kind) {
  if (kind == GraphKind::kValues) return table.Find("value") != nullptr;
  if (kind == GraphKind::kStackedLanes && table.Find("process") == nullptr) return false;
  return kind == GraphKind::kLanes || !table.load.empty();
}

std::shared_ptr<const Graph> BuildGraph(const TableQuery& query, const GraphRequest& request,
                                        const Watcher& watcher) {
  const auto graph = std::make_shared<Graph>();
  const GraphKind kind = graph->kind = CanDraw(*query.table, request.kind) ? request.kind : GraphKind::kLanes;
  graph->bins = std::max<size_t>(1, request.bins);
  graph->pivot = Pivot::Build(Narrowed(query, kind), watcher);
  if (!graph->pivot) return nullptr;
  if (graph->pivot->nodes()[Pivot::kRoot].rows == 0) return graph;
  graph->lanes = FindLanes(*graph->pivot, kind != GraphKind::kStacked && !query.groups.empty(),
                           std::max<size_t>(1, request.most_lanes));
  graph->series = IsStacked(kind) ? FindSeries(*graph->pivot) : std::vector<Graph::Entry>(1);
  graph->series.insert(graph->series.begin(), {"Selected", {}});
  graph->has_chosen = kind != GraphKind::kValues && query.table->Find("process") != nullptr &&
                      !(request.processes.empty() && request.threads.empty());

  const size_t size = graph->lanes.size() * graph->series.size() * graph->bins;
  const double nothing = kind == GraphKind::kValues ? NAN : 0;
  const Binner binner(*graph, request);
  std::vector<std::vector<double>> found(ScannerCount());
  const auto add = [&](size_t worker, const Batch& batch) {
    found[worker].resize(size, nothing);
    binner.Add(batch, found[worker]);
  };
  if (!Scan(graph->pivot->query(), watcher, add)) return nullptr;
  graph->values.assign(size, nothing);
  for (const std::vector<double>& each : found) {
    for (size_t i = 0; i < each.size(); ++i) {
      double& value = graph->values[i];
      if (kind != GraphKind::kValues) {
        value += each[i];
      } else {
        value = i / graph->bins % 2 == 0 ? std::fmin(value, each[i]) : std::fmax(value, each[i]);
      }
    }
  }
  return graph;
}

}  // namespace stallscope::tables
