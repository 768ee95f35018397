#include "tables/pivot.h"

#include <cmath>
#include <numeric>

#include "tables/scan.h"

namespace stallscope::tables {
namespace {

constexpr size_t kNoTally = SIZE_MAX;

// The first key of a map of paths or nodes stands for the root.
void AddRoot(KeyMap& map) { map.Intern(KeyMap::kAbsent, 0); }

Cell Whole(double number) {
  return std::abs(number) < static_cast<double>(kMaxTime) ? Cell(int64_t{std::llround(number)})
                                                          : Cell(number);
}

}  // namespace

// What one worker has seen, by path.
class Pivot::Collector {
 public:
  explicit Collector(const Pivot& pivot) : tallies(pivot.tallies_), groups_(pivot.query_.groups) {
    AddRoot(paths);
  }

  void Add(const Batch& batch) {
    const size_t count = batch.rows.size();
    std::array<uint32_t, kBatchRows> path{};
    Codes codes;
    for (const TableColumn* group : groups_) {
      group->read(batch, codes.data());
      for (size_t i = 0; i < count; ++i) path[i] = paths.Intern(path[i], codes[i]);
    }
    rows.resize(paths.size());
    for (size_t i = 0; i < count; ++i) ++rows[path[i]];
    for (Tally& tally : tallies) {
      tally.totals.resize(paths.size());
      tally.column->read(batch, codes.data());
      Total* const totals = tally.totals.data();
      const bool is_real = tally.column->unit == Unit::kReal;
      for (size_t i = 0; i < count; ++i) {
        const Code code = codes[i];
        if (code != kNull)
          totals[path[i]].Add({is_real ? RealOf(code) : static_cast<double>(code), 1, code, code});
      }
      for (size_t i = 0; i < count && tally.counts_values; ++i) {
        if (codes[i] != kNull) tally.values.Intern(path[i], codes[i]);
      }
    }
  }

  KeyMap paths;
  std::vector<uint64_t> rows;
  std::vector<Tally> tallies;

 private:
  std::vector<const TableColumn*> groups_;
};

inline void Pivot::Total::Add(const Total& other) {
  sum += other.sum;
  count += other.count;
  low = std::min(low, other.low);
  high = std::max(high, other.high);
}

std::shared_ptr<const Pivot> Pivot::Build(TableQuery query, const Watcher& watcher) {
  const auto pivot = std::make_shared<Pivot>();
  pivot->query_ = std::move(query);
  std::vector<Tally>& tallies = pivot->tallies_;
  for (const Measure& measure : pivot->query_.measures) {
    const TableColumn* column =
        measure.column->same_as.empty() ? measure.column : pivot->query_.table->Find(measure.column->same_as);
    const size_t index = std::ranges::find(tallies, column, &Tally::column) - tallies.begin();
    pivot->tally_of_.push_back(column->unit == Unit::kCount ? kNoTally : index);
    if (column->unit == Unit::kCount) continue;
    if (index == tallies.size()) tallies.push_back({column, false});
    tallies[index].counts_values |= measure.aggregate == Aggregate::kUnique;
  }
  std::vector<Collector> collectors(ScannerCount(), Collector(*pivot));
  if (!Scan(pivot->query_, watcher,
            [&](size_t worker, const Batch& batch) { collectors[worker].Add(batch); }))
    return nullptr;
  KeyMap tree;
  AddRoot(tree);
  AddRoot(pivot->paths_);
  for (const Collector& collector : collectors) {
    if (!watcher(1)) return nullptr;
    pivot->Merge(collector, tree);
  }
  pivot->RollUp();
  return pivot;
}

uint32_t Pivot::AddNode(KeyMap& tree, uint32_t parent, uint32_t level, Code code) {
  // A frame's callees and the next column's groups can be siblings, and have the same code.
  const bool is_callee = parent != kRoot && nodes_[parent].level == level;
  const uint32_t node = tree.Intern(parent * 2 + (is_callee ? 1 : 0), code);
  if (node == nodes_.size()) nodes_.push_back({code, parent, level});
  return node;
}

void Pivot::Merge(const Collector& collector, KeyMap& tree) {
  std::vector<uint32_t> path_of(collector.paths.size());
  std::vector<uint32_t> depth(collector.paths.size());
  std::vector<Code> steps;
  for (const KeyMap::Key& key : std::span(collector.paths.keys()).subspan(1)) {
    const uint32_t level = depth[key.parent];
    depth[key.number] = level + 1;
    path_of[key.number] = paths_.Intern(path_of[key.parent], key.code);
    if (path_of[key.number] < node_of_path_.size()) continue;
    steps.assign(1, key.code);
    const TableColumn& column = *query_.groups[level];
    if (column.unit == Unit::kStack && query_.splits_stacks && key.code != kNull) {
      for (Code frame = column.caller(key.code); frame != kNull; frame = column.caller(frame))
        steps.push_back(frame);
    }
    uint32_t node = node_of_path_[path_of[key.parent]];
    for (auto step = steps.rbegin(); step != steps.rend(); ++step) node = AddNode(tree, node, level, *step);
    node_of_path_.push_back(node);
  }
  const auto node_of = [&](size_t path) { return node_of_path_[path_of[path]]; };
  for (size_t path = 0; path < collector.rows.size(); ++path)
    nodes_[node_of(path)].own_rows += collector.rows[path];
  for (size_t index = 0; index < tallies_.size(); ++index) {
    Tally& tally = tallies_[index];
    const Tally& seen = collector.tallies[index];
    tally.totals.resize(nodes_.size());
    tally.unique.resize(tally.counts_values ? nodes_.size() : 0);
    for (size_t path = 0; path < seen.totals.size(); ++path)
      tally.totals[node_of(path)].Add(seen.totals[path]);
    for (const KeyMap::Key& value : seen.values.keys()) {
      for (uint32_t node = node_of(value.parent); tally.values.Find(node, value.code) == KeyMap::kAbsent;
           node = nodes_[node].parent) {
        tally.values.Intern(node, value.code);
        ++tally.unique[node];
      }
    }
  }
}

void Pivot::RollUp() {
  first_child_.assign(nodes_.size() + 1, 0);
  for (size_t index = nodes_.size() - 1; index > kRoot; --index) {
    Node& node = nodes_[index];
    node.rows += node.own_rows;
    nodes_[node.parent].rows += node.rows;
    ++first_child_[node.parent];
    for (Tally& tally : tallies_) tally.totals[node.parent].Add(tally.totals[index]);
  }
  nodes_[kRoot].rows += nodes_[kRoot].own_rows;
  std::partial_sum(first_child_.begin(), first_child_.end(), first_child_.begin());
  children_.resize(nodes_.size() - 1);
  for (uint32_t index = 1; index < nodes_.size(); ++index)
    children_[--first_child_[nodes_[index].parent]] = index;
  for (Tally& tally : tallies_) tally.values = {};
}

std::span<const uint32_t> Pivot::ChildrenOf(uint32_t node) const {
  return std::span(children_).subspan(first_child_[node], first_child_[node + 1] - first_child_[node]);
}

void Pivot::Sort(std::vector<uint32_t>& nodes, size_t limit) const {
  struct Entry {
    Cell value;
    uint32_t node;
  };
  const bool by_measure = query_.SortMeasure() != nullptr;
  const bool are_siblings = std::ranges::all_of(
      nodes, [&](uint32_t node) { return nodes_[node].parent == nodes_[nodes[0]].parent; });
  const auto value_of = [&](uint32_t node) -> Cell {
    if (by_measure) return ValueOf(node, *query_.sort - query_.groups.size());
    if (!are_siblings) return KeyOf(node, query_.sort.value_or(0));
    const uint32_t level = nodes_[node].level;
    return query_.groups[level]->unit == Unit::kStack ? LabelOf(node) : KeyOf(node, level);
  };
  std::vector<Entry> entries;
  entries.reserve(nodes.size());
  for (const uint32_t node : nodes) entries.push_back({value_of(node), node});
  const auto comes_first = [&](const Entry& a, const Entry& b) {
    if ((a.value.index() == 0) != (b.value.index() == 0)) return b.value.index() == 0;
    if (a.value != b.value) return query_.descending ? b.value < a.value : a.value < b.value;
    // Node numbers depend on which worker came first, so ties go by the codes.
    uint32_t one = a.node;
    uint32_t other = b.node;
    while (one != other && nodes_[one].code == nodes_[other].code) {
      one = nodes_[one].parent;
      other = nodes_[other].parent;
    }
    return nodes_[one].code < nodes_[other].code;
  };
  nodes.resize(std::min(limit, nodes.size()));
  std::partial_sort(entries.begin(), entries.begin() + std::ssize(nodes), entries.end(), comes_first);
  for (size_t i = 0; i < nodes.size(); ++i) nodes[i] = entries[i].node;
}

std::string Pivot::LabelOf(uint32_t node) const {
  if (node == kRoot) return "All";
  const TableColumn& column = *query_.groups[nodes_[node].level];
  const Code code = nodes_[node].code;
  if (code == kNull) return "(none recorded)";
  if (column.unit == Unit::kStack && query_.splits_stacks) return column.label(code);
  return query_.Format(column.unit, query_.CellOf(column, code));
}

Cell Pivot::KeyOf(uint32_t node, size_t level) const {
  while (node != kRoot && nodes_[node].level > level) node = nodes_[node].parent;
  if (node == kRoot || nodes_[node].level != level) return {};
  return query_.CellOf(*query_.groups[level], nodes_[node].code);
}

Cell Pivot::ValueOf(uint32_t node, size_t measure) const {
  if (tally_of_[measure] == kNoTally) return static_cast<int64_t>(nodes_[node].rows);
  const auto [column, aggregate] = query_.measures[measure];
  const Tally& tally = tallies_[tally_of_[measure]];
  const Total& total = tally.totals[node];
  if (aggregate == Aggregate::kUnique) return static_cast<int64_t>(tally.unique[node]);
  if (total.count == 0) return {};
  if (aggregate == Aggregate::kMin) return query_.CellOf(*column, total.low);
  if (aggregate == Aggregate::kMax) return query_.CellOf(*column, total.high);
  if (aggregate == Aggregate::kSame)
    return query_.CellOf(*column,
                         total.low == total.high && total.count == nodes_[node].rows ? total.low : kNull);
  const double value =
      aggregate == Aggregate::kSum ? total.sum : total.sum / static_cast<double>(total.count);
  if (std::isnan(value)) return {};
  if (column->unit == Unit::kShare) return query_.ShareOf(*column, value);
  if (column->unit == Unit::kDuration || column->unit == Unit::kBytes) return Whole(value);
  return column->unit == Unit::kReal || aggregate == Aggregate::kAverage ? Cell(value) : Whole(value);
}

std::string Pivot::TextOf(uint32_t node, size_t measure) const {
  const auto [column, aggregate] = query_.measures[measure];
  return query_.Format(aggregate == Aggregate::kUnique ? Unit::kNumber : column->unit,
                       ValueOf(node, measure));
}

void Pivot::NodesOf(const Batch& batch, uint32_t* nodes) const {
  const size_t count = batch.rows.size();
  std::fill_n(nodes, count, 0);
  Codes codes;
  for (const TableColumn* group : query_.groups) {
    group->read(batch, codes.data());
    for (size_t i = 0; i < count; ++i) nodes[i] = paths_.Find(nodes[i], codes[i]);
  }
  for (size_t i = 0; i < count; ++i) nodes[i] = node_of_path_[nodes[i]];
}

}  // namespace stallscope::tables
