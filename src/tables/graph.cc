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
  const DataTable& table = *query.table;
  if (IsStacked(kind))
    narrow.measures.push_back(
        {table.Find(kind == GraphKind::kStacked ? table.load : table.lane_load), Aggregate::kSum});
  if (IsOfValues(kind)) narrow.measures.push_back({table.Find(table.value), Aggregate::kMax});
  return narrow;
}

void GatherRest(std::vector<Graph::Entry>& entries, size_t kept) {
  Graph::Entry rest{fmt::format("{} others", entries.size() - kept), {}, true};
  for (const Graph::Entry& entry : std::span(entries).subspan(kept))
    rest.nodes.insert(rest.nodes.end(), entry.nodes.begin(), entry.nodes.end());
  entries.resize(kept);
  entries.push_back(std::move(rest));
}

// The largest comes forward from anywhere, and the others only if they are near the top already. So a build's
// hundreds of processes do not hide a rival.
void PutTargetsFirst(const Pivot& pivot, const GraphRequest& request, std::vector<Graph::Entry>& entries) {
  constexpr ptrdiff_t kNearTheTop = kMostSeries - 1;
  if (pivot.query().groups.empty()) return;
  auto next = entries.begin();
  for (auto entry = next;
       entry != entries.end() && (next == entries.begin() || entry - entries.begin() < kNearTheTop);
       ++entry) {
    const Pivot::Node& node = pivot.nodes()[entry->nodes.front()];
    const auto& process_of = pivot.query().groups[node.level]->process_of;
    if (!process_of || node.code == kNull ||
        !std::ranges::binary_search(request.targets, process_of(node.code)))
      continue;
    std::rotate(next++, entry, entry + 1);
  }
}

std::vector<Graph::Entry> FindLanes(const Pivot& pivot, bool by_group, const GraphRequest& request) {
  if (!by_group) return {{"All", {Pivot::kRoot}}};
  std::vector<uint32_t> nodes(pivot.ChildrenOf(Pivot::kRoot).begin(), pivot.ChildrenOf(Pivot::kRoot).end());
  pivot.Sort(nodes);
  std::vector<Graph::Entry> lanes;
  lanes.reserve(nodes.size());
  for (const uint32_t node : nodes) lanes.push_back({"", {node}});
  PutTargetsFirst(pivot, request, lanes);
  const size_t most = std::max<size_t>(1, request.most_lanes);
  if (lanes.size() > most) GatherRest(lanes, most - 1);
  const TableColumn& column = *pivot.query().groups.front();
  const std::string prefix = column.unit == Unit::kId ? column.title + " " : "";
  for (Graph::Entry& lane : lanes) {
    if (!lane.is_rest) lane.label = prefix + pivot.LabelOf(lane.nodes.front());
  }
  return lanes;
}

// The innermost groups by their load, those of one code together.
std::vector<Graph::Entry> FindSeries(const Pivot& pivot, const GraphRequest& request) {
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
  for (const auto& [load, nodes] : by_load) series.push_back({"", *nodes});
  PutTargetsFirst(pivot, request, series);
  if (series.size() > kMostSeries) GatherRest(series, kMostSeries - 1);
  for (Graph::Entry& entry : series) {
    if (!entry.is_rest) entry.label = pivot.LabelOf(entry.nodes.front());
  }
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
    if (graph_.kind != GraphKind::kLanes) graph_.amount().read(batch, amounts.data());
    Codes alarms{};
    if (alarm_ != nullptr) alarm_->read(batch, alarms.data());
    std::array<bool, kBatchRows> chosen{};
    if (graph_.has_chosen) FindChosen(batch, chosen);
    for (size_t i = 0; i < batch.rows.size(); ++i) {
      if (amounts[i] == kNull) continue;
      double* const lane = &values[lane_of_[nodes[i]] * graph_.series.size() * graph_.bins];
      if (IsOfValues(graph_.kind)) {
        AddValue(batch.spans[i], amounts[i], alarms[i] != 0, lane);
      } else {
        AddTime({batch.part, batch.rows[i]}, batch.spans[i], amounts[i],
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

  // The load that a row has within one of the bins that it spans, as a share of that time.
  double DensityAt(RowRef row, TimeRange span, size_t bin) const {
    const auto edge = [&](size_t number) { return static_cast<double>(number) * bin_length_; };
    const TimeRange part = span.ClippedTo({range_.start + static_cast<Duration>(edge(bin)),
                                           range_.start + static_cast<Duration>(std::ceil(edge(bin + 1)))});
    if (part.empty()) return 0;
    return static_cast<double>(table_.Read(graph_.amount(), row, part)) / static_cast<double>(part.length());
  }

  void AddTime(RowRef row, TimeRange span, Duration load, double* bins) const {
    const bool is_stacked = IsStacked(graph_.kind);
    const bool is_uneven = is_stacked && !span.empty() && load != span.ClippedTo(range_).length();
    if (is_stacked && span.empty()) span.start -= load;
    const double from = PlaceOf(span.start);
    const double to = PlaceOf(span.end);
    const size_t first = BinOf(from);
    const size_t last = BinOf(to);
    if (span.empty()) {
      bins[first] += is_stacked ? 0 : 1;
    } else if (first == last) {
      bins[first] += is_uneven ? static_cast<double>(load) : (to - from) * bin_length_;
    } else {
      for (size_t bin = first; bin <= last; ++bin) {
        const auto left = static_cast<double>(bin);
        const double density = is_uneven ? DensityAt(row, span, bin) : 1;
        bins[bin] += (std::min(to, left + 1) - std::max(from, left)) * bin_length_ * density;
      }
    }
  }

  void AddValue(TimeRange span, Code code, bool is_alarming, double* lane) const {
    const double value = graph_.amount().unit == Unit::kReal ? RealOf(code) : static_cast<double>(code);
    if (!std::isfinite(value)) return;
    for (size_t bin = BinOf(PlaceOf(span.start)), last = BinOf(PlaceOf(span.end)); bin <= last; ++bin) {
      if (graph_.kind == GraphKind::kValues) lane[bin] = std::fmin(lane[bin], value);
      if (is_alarming) lane[bin] = std::fmax(lane[bin], value);
      lane[graph_.bins + bin] = std::fmax(lane[graph_.bins + bin], value);
    }
  }

  const Graph& graph_;
  const GraphRequest& request_;
  const DataTable& table_;
  const TableColumn* alarm_ = graph_.kind == GraphKind::kBars ? table_.Find(table_.alarm) : nullptr;
  TimeRange range_;
  double bin_length_;
  double bins_per_ns_ = 1 / bin_length_;
  std::vector<size_t> lane_of_;
  std::vector<size_t> series_of_;
};

}  // namespace

bool CanDraw(const DataTable& table, GraphKind kind) {
  if (kind == GraphKind::kValues) return !table.value.empty();
  if (kind == GraphKind::kBars) return !table.alarm.empty();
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
  graph->lanes = FindLanes(*graph->pivot, kind != GraphKind::kStacked && !query.groups.empty(), request);
  graph->series = IsStacked(kind) ? FindSeries(*graph->pivot, request) : std::vector<Graph::Entry>(1);
  graph->series.insert(graph->series.begin(), {"Selected", {}});
  graph->has_chosen = !IsOfValues(kind) && query.table->Find("process") != nullptr &&
                      !(request.processes.empty() && request.threads.empty());

  const size_t size = graph->lanes.size() * graph->series.size() * graph->bins;
  const double nothing = IsOfValues(kind) ? NAN : 0;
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
      if (!IsOfValues(kind)) {
        value += each[i];
      } else {
        const bool is_low = kind == GraphKind::kValues && i / graph->bins % 2 == 0;
        value = is_low ? std::fmin(value, each[i]) : std::fmax(value, each[i]);
      }
    }
  }
  return graph;
}

}  // namespace stallscope::tables
